"""What a reader must know before trusting an attack's figures, in the same words in every output."""

from typing import Any

DOUBTFUL_ROWS = (
    ("failure", "timed out", "{} timed out unbroken, which is no evidence of robustness."),
    ("failure", "no substitutes", "{} had no word to substitute, which is no evidence of robustness."),
    ("failure", "unconfirmed", "{} flipped once but not again, so the model is unsteady."),
    ("error", "victim error", "The model gave no usable answer on {}, left out of every figure."),
    ("error", "attack error", "The attack itself failed on {}, left out of every figure."),
    ("error", "bad row", "{} had a bad text or label, left out of every figure."),
)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def caveats(summary: dict[str, Any], attack: str) -> list[str]:
    figures = summary["attacks"][attack]
    counts = figures["counts"]
    notes = []
    if counts["records"] < summary["rows"]:
        notes.append(
            f"The run is unfinished: {counts['records']:,} of {counted(summary['rows'], 'row')} done. "
            "Run the same command again to go on."
        )
    for status, reason, wording in DOUBTFUL_ROWS:
        if number := figures["stop_reasons"][status].get(reason):
            notes.append(wording.format(counted(number, "row")))
    return notes
