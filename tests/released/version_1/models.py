"""Toy sentiment models. The folders hold this file's fingerprint, so it must not change."""

import math

WEIGHTS = {"good": 2.0, "great": 2.5, "lovely": 1.5, "funny": 1.0, "fine": 0.25, "sweet": 0.5}
WEIGHTS |= {"dull": -2.0, "bad": -2.5, "slow": -1.0, "weak": -1.5, "poor": -0.5, "film": 0.125}


def scores(texts, weights):
    margins = [sum(weights.get(word, -0.0625) for word in text.split()) + 0.53125 for text in texts]
    return [{"negative": 1 / (1 + math.exp(m)), "positive": 1 / (1 + math.exp(-m))} for m in margins]


def model(texts):
    return scores(texts, WEIGHTS)


def retrained(texts):
    return scores(texts, WEIGHTS | {"flat": -2.0, "boring": -2.0, "decent": 1.5, "grand": 2.0})


def other(texts):
    """Gives labels alone."""
    return [max(row, key=row.get) for row in scores(texts, WEIGHTS | {"awful": -2.0, "poor": -2.0})]
