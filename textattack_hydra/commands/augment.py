"""`textattack augment --recipe hydratext` on a file."""

from collections.abc import Iterator
from pathlib import Path

from textattack import AugmenterArgs
from tqdm import tqdm

from textattack_hydra.errors import SetupError
from textattack_hydra.files.tables import Cells, cell_text, open_table, write_table
from textattack_hydra.messages import counted, few
from textattack_hydra.plugin.augmenter import HydraTextAugmenter


def augment_file(args: AugmenterArgs) -> str:
    """Write each row and then its copies, and say how many there are."""
    if not (args.input_csv and args.input_column and args.output_csv):
        raise SetupError("Give --input-csv, --input-column and --output-csv, or --interactive.")
    table, out = open_table(args.input_csv, [args.input_column]), Path(args.output_csv).expanduser()
    if args.input_column not in table.header:
        raise SetupError(f"{table.source} has no column {args.input_column!r}, only {few(table.header)}.")
    if out.exists() and not args.overwrite:
        raise SetupError(f"{out} exists. Choose another --output-csv, or add --overwrite.")
    rows = list(table)  # a bad line is an error now, not after the rows above it
    augmenter = HydraTextAugmenter(
        args.pct_words_to_swap,
        args.transformations_per_example,
        args.high_yield,
        args.fast_augment,
        args.enable_advanced_metrics,
        seed=args.random_seed,
    )
    counts: list[int] = []

    def written() -> Iterator[Cells]:
        for row in tqdm(rows, desc="Augmenting rows", disable=None):
            copies = augmenter.augment(cell_text(row[args.input_column]))
            counts.append(len(copies))
            if not args.exclude_original:
                yield row
            yield from (row | {args.input_column: copy} for copy in copies)

    write_table(out, table.header, written())
    summary = f"Wrote {counted(sum(counts), 'augmentation')} of {counted(len(rows), 'row')} to {out}."
    if short := sum(count < args.transformations_per_example for count in counts):
        summary += (
            f" {counted(short, 'row')} got fewer than {args.transformations_per_example}, and "
            f"{counts.count(0):,} of those none: too few of their words have a good English synonym."
        )
    return summary
