"""`make check-install`: install the last commit from a wheel and from a git URL, and use it elsewhere.

It needs the package index and the Hugging Face Hub. The environment is new, and is deleted afterwards.
"""

import csv
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
PACKAGES = ("textattack_hydra", "textattack_hydra_hook")


def run(folder: Path, *command: str | Path) -> str:
    """Without the variables by which Python could find the checkout."""
    print("$", shlex.join(map(str, command)), flush=True)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    process = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    require(process.returncode == 0, process.stdout + process.stderr)
    return process.stdout


def require(holds: object, problem: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {problem}")


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def use_the_commands(scripts: Path, folder: Path) -> None:
    shutil.copytree(ROOT / "examples", folder)
    attack = f"attack --recipe hydratext --model-from-huggingface {MODEL} --dataset-from-file reviews.py"
    run(folder, scripts / "textattack", *f"{attack} -n 2 --query-budget 60 --log-to-csv log.csv".split())
    outcomes = [row["result_type"] for row in rows_of(folder / "log.csv")]
    require("Successful" in outcomes, f"the recipe broke no row: {outcomes}")

    (folder / "one.csv").write_text("text,label\nThe film is strange.,negative\n")
    augment = "augment --recipe hydratext --input-csv one.csv --input-column text --output-csv more.csv"
    run(folder, scripts / "textattack", *augment.split())
    require(len(rows_of(folder / "more.csv")) == 3, "augment did not write the row and two copies")

    run(folder, scripts / "hydratext", *f"audit reviews.csv --model {MODEL} --rows 4 --out audit".split())
    records = map(json.loads, (folder / "audit" / "results.jsonl").read_bytes().splitlines())
    statuses = [record["status"] for record in records]
    require(len(statuses) == 4 and "error" not in statuses, f"the audit's rows ended as {statuses}")
    require((folder / "audit" / "report.html").is_file(), "the audit wrote no report")


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="hydratext-install-") as name:
        folder = Path(name)
        scripts = folder / "venv" / "bin"
        pip = (scripts / "python", "-m", "pip")
        install = (*pip, "install", "--no-compile", "--constraint", ROOT / "constraints.txt")
        run(folder, sys.executable, "-m", "venv", "venv")

        # A clone has no stale build folder, and no file that was never committed.
        run(folder, "git", "clone", "--quiet", ROOT, "clone")
        commit = run(folder / "clone", "git", "rev-parse", "HEAD").strip()
        tracked = run(folder / "clone", "git", "ls-files", *PACKAGES).splitlines()
        run(folder, *pip, "wheel", "--no-deps", "./clone")
        shutil.rmtree(folder / "clone")
        (wheel,) = folder.glob("*.whl")
        missing = set(tracked) - set(zipfile.ZipFile(wheel).namelist())
        require(not missing, f"the wheel lacks {sorted(missing)}")

        run(folder, *install, wheel)
        use_the_commands(scripts, folder / "from-wheel")

        run(folder, *pip, "uninstall", "--yes", "textattack-hydra")
        left = [*folder.glob("venv/lib/*/site-packages/textattack_hydra*"), *scripts.glob("hydratext*")]
        require(not left, f"uninstalling left {left}")

        run(folder, *install, f"git+{ROOT.as_uri()}@{commit}")
        use_the_commands(scripts, folder / "from-git")
    print(f"{commit[:7]} installs and runs from a wheel and from a git URL.")


if __name__ == "__main__":
    main()
