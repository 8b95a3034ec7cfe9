import csv
import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from textattack_hydra import report, table
from textattack_hydra.cli.main import main
from textattack_hydra.errors import SetupError
from textattack_hydra.evaluation.metrics import load_examples
from toys import ROWS, TABLE, TOY_OPTIONS, records_of, toy_labels, toy_scores, write_rows

OPTIONS = TOY_OPTIONS | {"classes": ["negative", "positive"], "attacks": ["hydratext", "ls"], "budget": 60}
MODEL = "from toys import toy_scores as model\nopen('loads', 'a').write('x')\n"


@pytest.fixture(autouse=True)
def _scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("textattack_hydra.commands.report.write_plots", lambda *_: None)  # most of the time
    write_rows(Path("rows.csv"))
    Path("victim.py").write_text(MODEL)


def sheet(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_table_loads_a_model_once_keeps_the_rows_over_seeds_and_resumes():
    data = {"a": "rows.csv", "b": {"source": iter(ROWS), "rows": 3}}
    summary = table("out", data=data, models="toy=victim.py:model", seeds=[0, 1], **OPTIONS)
    assert Path("loads").read_text() == "x"
    assert [(case["data"], case["model_source"], case["rows"]) for case in summary["cases"]] == [
        ("a", "victim.py:model", 6),
        ("b", "victim.py:model", 3),
    ]
    examples = load_examples("out")
    assert len(examples) == (6 + 3) * 2 * 2
    assert examples.query("data == 'b'").groupby("seed")["row"].apply(frozenset).nunique() == 1
    figures = summary["cases"][0]["attacks"]["hydratext"]
    by_seed = examples.query("data == 'a' and attack == 'hydratext' and attacked").groupby("seed")["queries"]
    assert figures["queries"]["spread"] == pytest.approx(by_seed.mean().std())
    assert ("success_at_50" in figures, "success_at_200" in figures) == (True, False)
    assert summary["pooled"]["attacks"]["ls"]["success_rate"]["n"] == figures["success_rate"]["n"] == 5
    assert summary == report("out") == json.loads(Path("out/summary.json").read_text())

    before = Path("out/runs/a/toy/seed-1/results.jsonl").read_bytes()
    again = {"data": "a=rows.csv", "models": "toy=victim.py:model", "seeds": [1]}
    added = table("out", **again, **OPTIONS | {"attacks": ["ls", "gade"]})
    assert list(added["cases"][0]["attacks"]) == ["ls", "gade"]
    assert Path("out/runs/a/toy/seed-1/results.jsonl").read_bytes().startswith(before)
    with pytest.raises(SetupError, match="--rows was None and is now 2"):
        table("out", **again | {"seeds": [7, 1]}, rows=2, **OPTIONS)
    Path("victim.py").write_text(MODEL + "# retrained\n")
    with pytest.raises(SetupError, match="the model changed"):
        table("out", **again | {"seeds": [7]}, **OPTIONS)
    assert not Path("out/runs/a/toy/seed-7").exists()


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ("missing.py:model", "missing.py does not exist"),
        (toy_labels, "gives no scores"),
        ({"source": toy_scores, "attacks": ["nope"]}, "no attack 'nope'"),
        ({"source": toy_scores, "attacks": ["missing.py:Search"]}, "missing.py"),
        ({"source": toy_scores, "text_column": "words"}, "'words' does not exist"),
    ],
)
def test_a_mistake_in_the_last_case_stops_the_first(last, cause):
    with pytest.raises(SetupError, match=f"last on rows.csv: .*{cause}"):
        table("out", data="rows.csv", models={"first": toy_scores, "last": last}, **OPTIONS)
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("min-words = 3", "no key `min-words`. Did you mean `min_words`"),
        ("rows = '3'", "`rows` has the wrong type. Expected `int`, got `str`"),
        ("[data.a]\nmodels.b = {source = 'x', rows = true}", "data.a: models.b: `rows` has the wrong type"),
        ("[data.a]\nseeds = [1]", "data.a: `seeds` belongs further out"),
        ("[data.a]\nrows = 1", "data.a: `source` is missing"),
        ("data = 'rows.csv'", "`models` is missing"),
        ("data = ['a=x', 'a=y']", "a name twice"),
        ("seeds = [1, 1]", "a number twice"),
        ("rows 3", "cannot be read as a TOML file.*line 1"),
    ],
)
def test_a_wrong_plan_names_the_cause(text, cause):
    Path("plan.toml").write_text(text)
    with pytest.raises(SetupError, match=cause):
        table("out", "plan.toml")


def test_names_stay_text_and_inside_the_folder():
    name = "=../a_b|<i>--$%"
    table("out", data={"..": "rows.csv"}, models={name: toy_scores}, **OPTIONS)
    [run] = Path("out/runs").glob("*/*/seed-0")
    assert len(records_of(run)) == 12
    page = MarkdownIt().enable("table").render(Path("out/table.md").read_text("utf-8"))
    assert ">=../a_b|&lt;i&gt;--$%</td>" in page
    assert r"=../a\_b\textbar{}\textless{}i\textgreater{}-{}-\$\% &" in Path("out/table.tex").read_text()
    assert sheet("out/table.csv")[0]["model"] == sheet("out/examples.csv")[0]["model"] == f"'{name}"


def test_options_replace_a_files_top_level_and_an_unfinished_table_says_so(capsys):
    Path("words.json").write_text(json.dumps(TABLE))
    Path("plan.toml").write_text(
        "attacks = ['ls']\nrows = 5\nsubstitutes = 'words.json'\nmodels.toy = 'victim.py:model'\n"
        "[data]\na = 'rows.csv'\nb = {source = 'rows.csv', rows = 3, attacks = ['ls', 'gade']}\n",
        "utf-8-sig",
    )
    assert main(["table", "plan.toml", "--rows", "4", "--out", "out"]) == 0
    lines = [(line["data"], line["attack"], line["records"]) for line in sheet("out/table.csv")]
    assert lines == [("a", "ls", "4"), ("b", "ls", "3"), ("b", "gade", "3"), ("All, pooled", "ls", "7")]
    assert "Model toy (victim.py:model) on a (rows.csv)" in capsys.readouterr().out
    Path("out/runs/b").rename("elsewhere")
    assert main(["report", "out"]) == 0
    assert "unfinished: 1 case not begun (toy on b)" in capsys.readouterr().out
