"""For `textattack attack --dataset-from-file`: the CSV file named by $DATA, with classes in name order."""

import os

from textattack.datasets import Dataset

from textattack_hydra.runs.rows import open_rows

rows = open_rows(os.environ["DATA"])
names = sorted({row.label for row in rows})
dataset = Dataset(
    [(row.texts, names.index(row.label)) for row in rows],
    input_columns=[name for name in (rows.columns.text, rows.columns.pair) if name],
    label_names=names,
)
