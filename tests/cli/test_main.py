import csv
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from servers import HTML, Reply, serve

from textattack_hydra.cli.main import main
from toys import ROWS, TABLE, records_of, toy_labels, write_rows

MODEL = f"{Path(__file__).parents[1] / 'toys.py'}:toy_scores"
HYDRATEXT = str(Path(sys.executable).with_name("hydratext"))


@pytest.fixture
def arguments(tmp_path, monkeypatch):
    """Of a command on the toy's rows, in a folder of its own."""
    monkeypatch.chdir(tmp_path)
    write_rows(tmp_path / "rows.csv")
    Path("table.json").write_text(json.dumps(TABLE))
    return ["rows.csv", "--model", MODEL, "--substitutes", "table.json", "--validator", "off", "--out", "out"]


def summary():
    return json.loads(Path("out/summary.json").read_text())


def test_help_imports_no_heavy_library():
    code = "import sys; from textattack_hydra.cli.main import *; build_parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "textattack", "pandas", "numpy"} & set(loaded)


def test_a_command_without_textattacks_searches_does_not_import_it(arguments):
    code = "import sys; from textattack_hydra.cli.main import main; print(main(sys.argv[1:]), *sys.modules)"
    command = ["compare", *arguments, "--substitutes", "contextual", "--attacks", "hydratext-fast,ls,gade"]
    printed = subprocess.check_output([sys.executable, "-c", code, *command, "--rows", "2"], text=True)
    code, *loaded = printed.splitlines()[-1].split()
    assert (code, "textattack" in loaded) == ("0", False)


@pytest.mark.parametrize(("threshold", "code"), [("0.1", 0), ("0.5", 1), ("50", 2)])
def test_the_exit_code_tells_a_weak_model_from_a_bad_set_up(arguments, threshold, code):
    assert main(["audit", *arguments, "--fail-under", threshold]) == code


def test_rows_without_substitutes_cannot_pass_a_gate(arguments, capsys):
    write_rows(Path("rows.csv"), [*ROWS[:4], *[(f"it is so {n}", "negative") for n in range(6)]])
    assert main(["audit", *arguments, "--fail-under", "0.5"]) == 3
    assert "hangs on 6 rows" in capsys.readouterr().out


def test_an_audit_says_what_it_chose_and_keeps_a_saved_files_text(arguments, capsys):
    lines = [
        "id,review,stars",
        'r1,"a great\r\nfilm, truly",1',
        "r2,=1+1 great,1",
        "r3,a dull film,0",
        "r4,so,-1",
    ]
    Path("rows.csv").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert main(["audit", *arguments]) == 0
    assert "hydratext-fast:learn (score-based)" in capsys.readouterr().err
    records = records_of("out")
    assert (records[0]["id"], records[0]["original"]) == ("r1", "a great\r\nfilm, truly")
    assert [record["status"] for record in records] == ["success", "success", "success", "error"]
    assert Path("out/report.html").exists()


def test_no_successes_give_nulls_and_a_report_that_says_so(arguments, capsys):
    assert main(["audit", *arguments, "--budget", "1"]) == 0
    assert summary()["attacks"]["hydratext-fast:learn"]["words_changed"]["value"] is None
    assert "No row was broken" in capsys.readouterr().out


def test_a_file_of_the_users_in_the_out_folder_is_not_overwritten(arguments, capsys):
    before = write_rows(Path("examples.csv")).read_bytes()
    assert main(["audit", "examples.csv", *arguments[1:-1], "."]) == 2
    assert "examples.csv would be overwritten" in capsys.readouterr().err
    assert Path("examples.csv").read_bytes() == before


def test_a_label_only_service_is_audited_through_hiccups_and_its_key_is_kept(arguments, capsys, monkeypatch):
    def respond(request):
        if request.headers["X-Key"] != "s3cret-value":
            return Reply({"error": "no key"}, 401)
        hiccups = {25: Reply({"seen": "s3cret-value"}, 429, {"Retry-After": 0}), 40: HTML}
        return hiccups.get(request.number) or {"label": toy_labels([request.json["text"]])[0]}

    monkeypatch.setenv("SERVICE_KEY", "s3cret-value")
    with serve(respond) as server:
        assert main(["audit", *arguments, "--model", server.url]) in (2, 3)
        server.requests.clear()
        assert main(["audit", *arguments, "--model", server.url, "--header", "X-Key=SERVICE_KEY"]) == 0
    counts = summary()["attacks"]["hydratext-fast-decision:learn"]["counts"]
    assert (counts["success"], counts["error"]) == (4, 0)
    assert "s3cret" not in "".join(capsys.readouterr())
    assert not [file for file in Path("out").iterdir() if b"s3cret" in file.read_bytes()]


def test_every_command_takes_the_output_of_the_one_before(arguments, capsys):
    assert main(["compare", *arguments, "--attacks", "hydratext-fast,ls"]) == 0
    assert main(["report", "out", "--metrics", "grammar"]) == 0
    assert "Errors added" in capsys.readouterr().out
    assert main(["transfer", "out", "--model", MODEL.replace("toy_scores", "toy_labels")]) == 0
    assert "ls: of 4 examples, the model gets 4 right" in capsys.readouterr().out
    assert main(["review", "write", "out", "--out", "review"]) == 0
    with Path("review/sheet.csv").open(encoding="utf-8-sig") as sheet:
        rows = [row | {"class": "positive", "naturality": 4} for row in csv.DictReader(sheet)]
    write_rows(Path("filled.csv"), [row.values() for row in rows], rows[0])
    assert main(["review", "read", "review", "filled.csv"]) == 0
    assert main(["harden", *arguments, "--out", "hard", "--share", "1"]) == 0
    assert "rows added from 4 faults" in capsys.readouterr().out


def test_a_killed_run_resumes_to_the_records_of_an_unbroken_one_whatever_the_hash_seed(arguments):
    write_rows(Path("rows.csv"), ROWS * 3)
    Path("stalling.py").write_text(
        f"import os, sys, time\nsys.path.append({str(Path(__file__).parents[1])!r})\nfrom toys import *\n"
        "def model(texts):\n"
        "    path = 'out/results.jsonl'\n"
        "    while 'STALL' in os.environ and os.path.exists(path) and os.path.getsize(path) > 4000:\n"
        "        open('stalled', 'w').close() or time.sleep(1)\n"
        "    return toy_scores(texts)\n"
    )
    command = [
        "compare",
        *arguments,
        "--model",
        "stalling.py:model",
        "--attacks",
        "hydratext,hydratext-fast,pso",
    ]
    environment = os.environ | {"PYTHONHASHSEED": "1", "STALL": "1"}
    with subprocess.Popen([HYDRATEXT, *command, "--in-flight", "3", "--quiet"], env=environment) as process:
        while process.poll() is None and not Path("stalled").exists():
            time.sleep(0.05)
        process.kill()
    assert 0 < len(records_of("out")) < 54
    assert main(command) == main([*command, "--out", "whole"]) == 0
    assert records_of("out") == records_of("whole")


def test_a_gate_does_not_pass_when_nothing_could_have_flipped(arguments):
    assert main(["audit", *arguments, "--fail-under", "0.1", "--budget", "1"]) == 3
    assert main(["report", "out"]) == 0
    assert summary()["verdict"]["outcome"] == "broken"
    write_rows(Path("rows.csv"), ROWS[:2])
    aimed = ["--classes", "negative,positive", "--target", "positive", "--out", "aimed"]
    assert main(["audit", *arguments, "--fail-under", "0.1", *aimed]) == 3


def test_half_an_emoji_in_a_text_does_not_end_the_run(arguments):
    rows = [*ROWS, ("a good and lovely little film that we saw \ud83d", "positive")]
    Path("rows.jsonl").write_text("".join(json.dumps({"text": t, "label": c}) + "\n" for t, c in rows))
    assert main(["audit", "rows.jsonl", *arguments[1:]]) == 0
    assert records_of("out")[-1]["status"] == "success"


def test_an_option_that_is_given_twice_is_not_dropped_silently(arguments, capsys):
    assert main(["audit", "--model", "first.py:model", *arguments, "--quiet"]) == 0
    assert (
        capsys.readouterr().err == "hydratext: --model is given more than once, and only the last is used.\n"
    )


def test_a_label_cannot_steer_the_terminal(arguments, capsys):
    write_rows(Path("rows.csv"), [(text, f"\x1b[2J{label}") for text, label in ROWS])
    assert main(["audit", *arguments, "--fail-under", "0.1"]) == 0
    assert main(["audit", *arguments, "--classes", "a,b", "--out", "other"]) == 2
    assert "\x1b[2J" not in "".join(capsys.readouterr())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_one_line(arguments, capsys):
    assert main(["audit", *arguments, "--quiet"]) == 0
    Path("out/table.md").unlink()
    Path("out/table.md").symlink_to("/dev/full")
    assert main(["report", "out"]) == 3
    assert capsys.readouterr().err == "hydratext: [Errno 28] No space left on device\n"


@pytest.mark.parametrize("command", ["audit", "compare", "harden", "table"])
def test_help_starts_with_the_common_options(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    first, *groups = capsys.readouterr().out.partition("\noptions:\n")[2].split("\n\n")
    assert all(f"  {option} " in first for option in ("--model", "--out", "--rows", "--budget"))
    assert "--retries" in "".join(groups)
