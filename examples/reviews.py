"""Five of the made-up reviews, for `textattack attack --dataset-from-file examples/reviews.py`."""

import csv
from pathlib import Path

from textattack.datasets import Dataset

CLASSES = ["negative", "positive"]

with Path(__file__).with_name("reviews.csv").open(encoding="utf-8") as file:
    rows = [(row["text"], CLASSES.index(row["label"])) for row in csv.DictReader(file)]

dataset = Dataset(rows[:5], label_names=CLASSES)
