"""Every code block of the README and the manual runs, and every name that they show is where they say.

A page's blocks run in order, in one scratch folder. `doc_scenes.py` puts there what they expect to find.
"""

import ast
import inspect
import json
import pkgutil
import re
import shlex
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import doc_scenes
import pytest
from servers import serve
from textattack.commands import textattack_cli

import textattack_hydra
from textattack_hydra.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^( *)(`{3,}|~{3,}) *(\S*).*\n((?s:.*?))^ *\2 *$", re.MULTILINE)
# These install software, or need make or the benchmarks' data.
NOT_RUN = (
    "pip install ",
    "apt-get install ",
    "npm pack ",
    "tar ",
    "make ",
    "python -m benchmarks.",
    "python tools/",
)


class Block(NamedTuple):
    page: str
    line: int
    language: str
    code: str


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks_of(page):
    """A block without a language is a diagram, and is left out."""
    text = text_of(page)
    return [
        Block(
            page, text.count("\n", 0, fence.start(4)) + 1, fence[3], re.sub(f"(?m)^{fence[1]}", "", fence[4])
        )
        for fence in FENCE.finditer(text)
        if fence[3]
    ]


def commands_of(code):
    for line in code.replace("\\\n", " ").splitlines():
        for command in line.split(" && "):
            if words := shlex.split(command, comments=True):
                yield words


def is_run(words):
    return not " ".join(words).startswith(NOT_RUN)


def run_shell(block, monkeypatch):
    for words in filter(is_run, commands_of(block.code)):
        place = f"{block.page}:{block.line}: {shlex.join(words)}"
        if words[0] == "hydratext":
            assert main(words[1:]) == 0, place
        else:
            assert words[0] == "textattack", f"{place} is neither run here nor listed in NOT_RUN"
            monkeypatch.setattr(sys, "argv", words)
            textattack_cli.main()


def run_python(block):
    # The blank lines make a traceback point at the page's own line.
    code = compile("\n" * (block.line - 1) + block.code, ROOT / block.page, "exec")
    exec(code, {"__name__": "__main__"})


def errors_in_runs():
    """A run goes on past a row that raises, so a block can end well and have attacked nothing."""
    lines = [line for path in Path().rglob("results.jsonl") for line in path.read_bytes().splitlines()]
    return [record["error"] for record in map(json.loads, lines) if record["status"] == "error"]


@pytest.mark.parametrize("page", PAGES)
def test_every_fence_is_found(page):
    assert not re.search("```|~~~", FENCE.sub("", text_of(page)))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)])
def test_the_blocks_of_a_page_run(page, tiny_bert, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, value in doc_scenes.ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    doc_scenes.common(tiny_bert)
    if page in doc_scenes.SCENES:
        doc_scenes.SCENES[page]()

    with serve(doc_scenes.hosted_model) as server:
        for block in blocks_of(page):
            place = f"{page}:{block.line}"
            block = block._replace(code=re.sub(r"https?://[^/\s'\"]+", server.url, block.code))
            if block.language == "sh":
                run_shell(block, monkeypatch)
            elif block.language == "toml":  # its first line is a comment with the file's name
                Path(block.code.split()[1]).write_text(block.code)
            else:
                assert block.language == "python", f"{place} is in a language that is not run here"
                capsys.readouterr()
                run_python(block)
                promised = re.findall(r"(?m)^ *print\(.*\)  # ([\d.]+)$", block.code)
                assert set(promised) <= set(capsys.readouterr().out.splitlines()), place
            assert errors_in_runs() == [], place


def words_after(prefix):
    """The word that follows `prefix`, in each of the manual's commands that starts with it."""
    shell = [block for page in PAGES for block in blocks_of(page) if block.language == "sh"]
    commands = [" ".join(words) for block in shell for words in commands_of(block.code)]
    return sorted({line.removeprefix(prefix).split()[0] for line in commands if line.startswith(prefix)})


@pytest.mark.parametrize("target", words_after("make "))
def test_a_make_target_exists(target):
    assert f"\n{target}:" in (ROOT / "Makefile").read_text()


@pytest.mark.parametrize("module", words_after("python -m "))
def test_a_benchmark_exists(module):
    assert find_spec(module) is not None


@pytest.mark.parametrize("script", words_after("python tools/"))
def test_a_tool_exists(script):
    assert (ROOT / "tools" / script).is_file()


def names_in_imports(page):
    trees = [ast.parse(block.code) for block in blocks_of(page) if block.language == "python"]
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def names_in_prose(page):
    """A short name, such as `stock.PWWS`, is in the first package that its page names."""
    prose = FENCE.sub("", text_of(page))
    full = re.findall(r"`(textattack_hydra(?:\.\w+)+)[`(]", prose)
    full = [name for name in full if not (ROOT / name).is_file()]  # textattack_hydra.pth
    short = re.findall(r"`((?!textattack|transformers|torch|datasets)[a-z_]+\.[A-Z]\w*)[`(]", prose)
    return full + [f"{(full or ['textattack_hydra'])[0]}.{name}" for name in short]


SHOWN_NAMES = {name for page in PAGES for name in (*names_in_imports(page), *names_in_prose(page))}


def assigned_names(module):
    nodes = (node for statement in ast.parse(inspect.getsource(module)).body for node in ast.walk(statement))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}


@pytest.mark.parametrize("name", sorted(name for name in SHOWN_NAMES if name.startswith("textattack_hydra.")))
def test_a_name_is_shown_in_its_real_home(name):
    home, _, last = name.rpartition(".")
    found = pkgutil.resolve_name(name)
    if inspect.ismodule(found):
        assert found.__name__ == name
    elif home == "textattack_hydra":
        assert last in textattack_hydra.__all__
    elif inspect.isclass(found) or inspect.isroutine(found):
        assert f"{found.__module__}.{found.__qualname__}" == name
    else:  # a constant does not know its module
        assert last in assigned_names(import_module(home))
