"""A few made-up film reviews, for `textattack attack --dataset-from-file examples/reviews.py`."""

from textattack.datasets import Dataset

NEGATIVE, POSITIVE = 0, 1

dataset = Dataset(
    [
        ("A quiet, odd little film that slowly won me over.", POSITIVE),
        ("The plot is thin and the jokes feel old.", NEGATIVE),
        ("It is a tough story to watch, but the ending is powerful.", POSITIVE),
        ("The actors try hard, yet the story stays predictable.", NEGATIVE),
        ("A simple tale, told with care and a sharp eye for detail.", POSITIVE),
    ],
    label_names=["negative", "positive"],
)
