"""NLTK's English stop words, for machines where TextAttack could not download them.

`import textattack` fails without them, and TextAttack never tries the download again.
"""

import os
import sys
from importlib.resources import files
from pathlib import Path

import nltk
from filelock import FileLock


def run() -> None:
    try:
        nltk.corpus.stopwords.ensure_loaded()
    except LookupError:
        nltk.data.path.append(str(_private_copy()))


def _private_copy() -> Path:
    """NLTK refuses hard-linked files, which uv installs, so it cannot read the list in the package."""
    root = Path.home() / ".cache" / "textattack-hydra" / "nltk_data"
    english = root / "corpora" / "stopwords" / "english"
    english.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(root / "lock"):
        if not english.exists():
            unfinished = root / "unfinished"
            unfinished.write_bytes((files("textattack_hydra_hook") / "english_stopwords.txt").read_bytes())
            os.replace(unfinished, english)
            print(f"textattack-hydra: NLTK's stop words are missing; using {english}", file=sys.stderr)
    return root
