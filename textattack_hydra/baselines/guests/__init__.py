"""Attacks that are written for TextAttack: a user's own, and TextAttack's recipes as they ship."""
