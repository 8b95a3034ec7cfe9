import csv

import pytest
from fake_runs import broken_by, error, failure, success, summarise, write_run
from markdown_it import MarkdownIt

from textattack_hydra.evaluation.metrics import load_examples
from textattack_hydra.evaluation.options import MetricOptions
from textattack_hydra.evaluation.quality import add_quality
from textattack_hydra.reporting.tables import print_table, write_tables
from textattack_hydra.store.run import read_run


def tabulate(folder, records, **options):
    summary = summarise(write_run(folder, records, **options))
    write_tables(folder, summary, load_examples(folder))
    print_table(summary)


def read_sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_every_format_holds_the_same_figures(tmp_path, capsys):
    records = [success(row, queries=12345) for row in range(1, 9)]
    records += [failure(row, attack="pwws") for row in range(1, 8)] + [success(8, attack="pwws")]
    tabulate(tmp_path, records)
    terminal = capsys.readouterr().out
    assert max(map(len, terminal.splitlines())) <= 100
    for text in terminal, (tmp_path / "table.md").read_text("utf-8"):
        assert "12.5†" in text
        assert "[2.2, 47.1]" in text
        assert "[12345, 12345]" in text
    assert r"pwws & 12.5\textsuperscript{\dag}" in (tmp_path / "table.tex").read_text()
    pwws = read_sheet(tmp_path / "table.csv")[1]
    assert (float(pwws["success_rate"]), float(pwws["success_rate_p"])) == (0.125, 2 / 2**7)
    examples = read_sheet(tmp_path / "examples.csv")
    assert [row["modification_rate"] for row in examples[7:9]] == ["0.1", ""]


def test_rows_that_prove_nothing_are_pointed_out(tmp_path, capsys):
    records = [success(1), failure(2, "timed out"), failure(3, "no substitutes"), error(4)]
    tabulate(tmp_path, [*records, failure(5, "unconfirmed"), error(6, "attack error")], rows=9)
    terminal = " ".join(capsys.readouterr().out.split())
    for text in terminal, (tmp_path / "table.md").read_text("utf-8"), (tmp_path / "table.tex").read_text():
        assert "1 row timed out, which is no evidence" in text
        assert "1 row had no word to substitute" in text
        assert "1 row got no usable answer" in text
        assert "1 row made the attack itself fail" in text
        assert "unfinished: 6 of 9 rows" in text
        assert "1 row flipped, but not when checked again" in text


@pytest.mark.parametrize("records", [[], [failure(1)]])
def test_a_run_without_successes_says_so(tmp_path, capsys, records):
    tabulate(tmp_path, records)
    assert "No row was broken" in capsys.readouterr().out
    assert read_sheet(tmp_path / "table.csv")[0]["modification_rate"] == ""


def test_users_text_stays_text(tmp_path, capsys):
    name = "=[red]<b>|a_$%\\x\x1b"
    tabulate(tmp_path, [success(1, attack=name, id="=1+1 great")])
    assert "=[red]<b>|a_$%\\x " in capsys.readouterr().out
    page = MarkdownIt().enable("table").render((tmp_path / "table.md").read_text("utf-8"))
    assert ">=[red]&lt;b&gt;|a_$%\\x</td>" in page
    latex = r"={[}red]\textless{}b\textgreater{}\textbar{}a\_\$\%\textbackslash{}x"
    assert latex in (tmp_path / "table.tex").read_text()
    assert read_sheet(tmp_path / "examples.csv")[0]["id"] == "'=1+1 great"
    assert read_sheet(tmp_path / "table.csv")[0]["attack"].startswith("'=")


def test_the_table_names_the_checker_and_admits_unmeasured_successes(tmp_path, capsys):
    add_quality(read_run(write_run(tmp_path, [success(1)])), MetricOptions(metrics=["grammar"]))
    tabulate(tmp_path, [success(1), success(2, changed=2)])
    terminal = capsys.readouterr().out
    assert "Grammar: Harper" in terminal
    assert "grammar figures cover 1 of 2 successes" in terminal


def test_the_headline_and_the_kinds_are_in_the_terminal_and_the_markdown(tmp_path, capsys):
    records = [broken_by(1, "typos", "film", "flim", kinds={"typos": True, "forms": False})]
    records += [failure(row, kinds={"typos": False}) for row in (2, 3, 4)]
    tabulate(tmp_path, records, edits=["synonyms", "typos", "forms"])
    markdown = (tmp_path / "table.md").read_text("utf-8")
    assert "| typos | 25.0 [4.6, 69.9] | 4 of 4 |" in markdown
    assert MarkdownIt().enable("table").render(markdown).count("<table>") == 2
    for text in capsys.readouterr().out, markdown.replace("|", ""):
        text = " ".join(text.split())
        assert "Small edits broke 25% of correct predictions" in text
        assert "synonyms not tested 0 of 4" in text
        assert "“synonyms” were not tested on any row" in text
        assert "“forms” were tested on only 1 of 4 attacked rows" in text


@pytest.mark.parametrize(("name", "settings"), [("mine", {"own_edits": ["mine"]}), ("textattack:pwws", {})])
def test_every_format_marks_an_attack_that_kept_its_own_edits(tmp_path, capsys, name, settings):
    tabulate(tmp_path, [success(1), success(1, attack=name)], **settings)
    latex = (tmp_path / "table.tex").read_text().replace(r"\textsuperscript{\ddag}", "‡")
    for text in capsys.readouterr().out, (tmp_path / "table.md").read_text("utf-8"), latex:
        assert f"{name}‡" in text
        assert "hydratext‡" not in text
        assert "‡ kept its own edits" in text
    assert [row["own_edits"] for row in read_sheet(tmp_path / "table.csv")] == ["False", "True"]
