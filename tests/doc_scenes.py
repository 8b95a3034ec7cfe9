"""What the code blocks of each page expect to find: made-up files, toy models and earlier runs.

Every page gets `common`. A page that needs more has a function in `SCENES`. Each is called in the page's
scratch folder, and writes what it needs there.
"""

import json
import shutil
from pathlib import Path

import joblib
import pandas as pd
import torch
from servers import completion
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

from textattack_hydra import audit, compare, write_review
from toys import ROWS, TABLE, TOY_OPTIONS, WEAK_ROWS, toy_labels, toy_scores, write_rows

ROOT = Path(__file__).parents[1]
# transformers takes a folder before a Hub model of the same name, so the blocks run as they are written.
CLASSIFIER_NAMES = ["distilbert/distilbert-base-uncased-finetuned-sst-2-english", "my-model"]
LANGUAGE_MODEL_NAME = "openai-community/gpt2"
ENVIRONMENT = {"MY_KEY": "made-up-key"}
HELD_OUT_ROWS = [
    ("it is a good film", "positive"),
    ("the little film is dull", "negative"),
    ("we saw a great little film", "positive"),
    ("a flat film", "negative"),
]


def hosted_model(request):
    """Answers for every URL in a block, as a chat API or as a JSON endpoint."""
    if request.json.get("model") == "my-reader":
        return completion("yes")
    if "messages" in request.json:
        return completion(toy_labels([request.prompt])[0])
    return {"label": toy_labels([request.json["text"]])[0]}


def common(tiny_bert):
    for name in CLASSIFIER_NAMES:
        shutil.copytree(tiny_bert, name)
    for name in ("other.py", "old.py", "new.py"):
        Path(name).write_text("from toys import toy_labels as model\n")
    shutil.copytree(ROOT / "examples", "examples")
    # The toy models know only the toy rows' words.
    for name in ("examples/reviews.csv", "reviews.csv", "train.csv"):
        write_rows(Path(name))
    write_rows(Path("test.csv"), HELD_OUT_ROWS)
    Path("words.json").write_text(json.dumps(TABLE))


def _toy_audit(out):
    audit("reviews.csv", toy_scores, out, classes=["negative", "positive"], **TOY_OPTIONS)


def _untrained_language_model():
    tokenizer = Tokenizer(models.WordLevel({"<s>": 0, "a": 1, "film": 2}, unk_token="<s>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>").save_pretrained(LANGUAGE_MODEL_NAME)
    with torch.random.fork_rng():
        model = GPT2LMHeadModel(GPT2Config(vocab_size=3, n_embd=8, n_layer=1, n_head=1))
    model.save_pretrained(LANGUAGE_MODEL_NAME)


def _data():
    write_rows(Path("reviews.csv"), header=("review", "verdict"))


def _gate():
    write_rows(Path("test.csv"), WEAK_ROWS)


def _transfer():
    _toy_audit("out/audit")


def _real_faults():
    _toy_audit("out/audit")
    Path("hydratext-decisions.json").write_text(json.dumps({"decisions": []}))


def _loop(names):
    """A word decides the class, and the threshold's page needs a model that is sure of it."""
    words = dict(zip(names, ["prize", "lunch"], strict=True))
    for file, places in (
        ("train.csv", ["today", "now", "here", "soon"] * 6),
        ("test.csv", ["later", "first", "again", "please", "quickly"]),
    ):
        write_rows(
            Path(file),
            [(f"get the {word} {place}", name) for place in places for name, word in words.items()],
        )


def _metrics():
    _untrained_language_model()
    compare(
        "reviews.csv", toy_scores, "DIR", "hydratext,pwws", classes=["negative", "positive"], **TOY_OPTIONS
    )
    for name in ("mr", "imdb"):
        shutil.copytree("DIR", name)


def _multi_label():
    rows = [(text, "|".join(sorted({"good", "little"} & set(text.split())))) for text, _ in ROWS]
    write_rows(Path("comments.csv"), rows, header=("text", "labels"))
    Path("tagger.py").write_text(
        "def model(texts):\n"
        "    return [{word: 0.1 + 0.8 * (word in text) for word in ('good', 'little')} for text in texts]\n"
    )


def _review():
    _toy_audit("runs/imdb")
    shutil.copytree("runs/imdb", "runs/imdb-contextual")
    # An item's code depends only on its text and the seed, so these sheets fit the page's own reviews.
    sheet = pd.read_csv(write_review(["runs/imdb"], "rehearsal")).assign(naturality=4)
    sheet["class"] = toy_labels(sheet["text"])
    sheet.to_excel("first.xlsx", index=False)
    for name in ("second.csv", "third.csv"):
        sheet.to_csv(name, index=False)


def _runs():
    texts, labels = zip(*ROWS, strict=True)
    joblib.dump(make_pipeline(CountVectorizer(), MultinomialNB()).fit(texts, labels), "spam.joblib")


def _table():
    for name in ("mr.csv", "sst2.csv"):
        write_rows(Path(name))
    Path("victims.py").write_text(
        "from toys import toy_scores\n"
        "def cnn(texts):\n"
        "    return [dict(zip(['negative', 'positive'], each)) for each in toy_scores(texts)]\n"
    )


SCENES = {
    "docs/data.md": _data,
    "docs/gate.md": _gate,
    "docs/filter.md": lambda: _loop(["spam", "ham"]),
    "docs/router.md": lambda: _loop(["win", "eat"]),
    "docs/transfer.md": _transfer,
    "docs/metrics.md": _metrics,
    "docs/multi-label.md": _multi_label,
    "docs/real-faults.md": _real_faults,
    "docs/review.md": _review,
    "docs/runs.md": _runs,
    "docs/table.md": _table,
}
