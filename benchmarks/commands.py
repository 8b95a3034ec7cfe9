"""Each command's CPU time and peak memory on one thread: on few rows, on many, and on long texts."""

import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import textattack_hydra
from benchmarks import victims
from benchmarks.common import parser, print_table

INPUTS = ("100 rows", "10,000 rows", "20 long texts")
QUICK = {"substitutes": "wordnet", "validator": "off", "effort": "low"}
# A child's peak memory starts at its parent's, so a small process stands between.
LAUNCH = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def from_the_shell(command, first, options):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items() if value]
    words = [Path(sys.executable).with_name("hydratext"), *command.split(), *first, *flags]
    seconds, kilobytes = map(float, subprocess.check_output([sys.executable, "-c", LAUNCH, *words]).split())
    return f"{seconds:,.0f} s, {kilobytes / 1024:,.0f} MB"


def from_python(command, first, options):
    if " " in command:
        return ""
    began = time.process_time()
    getattr(textattack_hydra, command)(*first, **options)
    return f"{time.process_time() - began:,.1f} s"


def rows_of(name, data):
    if name == INPUTS[2]:
        return pd.read_csv(data / "imdb/test-long.csv").head(20)
    reviews = pd.concat(map(pd.read_csv, [data / "mr/test.csv", victims.training_file("mr", data)]))
    return reviews.head(100 if name == INPUTS[0] else 10_000)


def measure_all(name, data, measure, quick):
    linear, bert = (victims.ensure(kind, "mr", data) for kind in ("linear", "bert"))
    rows_of(name, data).to_csv("rows.csv", index=False)
    pd.read_csv(victims.training_file("mr", data)).tail(20).to_csv("held.csv", index=False)
    rows, run = ["rows.csv"], {"model": linear}
    typos = {"edits": "typos", "validator": "off"}
    commands = {
        "`audit`": ("audit", rows, run | {"out": "default"}),
        "`audit`, quick": ("audit", rows, run | QUICK | {"out": "quick"}),
        "`compare --attacks ls`": ("compare", rows, run | {"attacks": "ls", "out": "compare"}),
        "`harden`, typos": ("harden", rows, run | typos | {"held_out": "held.csv", "out": "harden"}),
        "`report`": ("report", ["quick"], {}),
        "`transfer`": ("transfer", ["quick"], {"model": bert}),
        "`review write`": ("review write", ["quick"], {"out": "review"}),
    }
    if name == INPUTS[2]:  # refitted on so few texts, the model gives one class
        commands["`harden`, typos"][2].update(held_out=None)
    if quick:
        del commands["`audit`"]
    column = {}
    for title, parts in commands.items():
        column[title] = measure(*parts)
        print(f"{name}, {title}: {column[title]}", file=sys.stderr)  # the whole takes hours
    return column


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--inputs", nargs="+", choices=INPUTS, default=INPUTS)
    arguments.add_argument("--python", action="store_true", help="in a process that has loaded everything")
    arguments.add_argument("--quick", action="store_true", help="leave the default audit out")
    chosen, columns = arguments.parse_args(), {}
    data, measure = chosen.data.resolve(), from_python if chosen.python else from_the_shell
    warm_up = INPUTS[:1] if chosen.python else ()
    for name in (*warm_up, *chosen.inputs):
        with TemporaryDirectory() as folder, chdir(folder):
            columns[name] = measure_all(name, data, measure, chosen.quick)
    rows = [[title, *(columns[name][title] for name in chosen.inputs)] for title in columns[name]]
    print_table(["command", *chosen.inputs], rows)


if __name__ == "__main__":
    main()
