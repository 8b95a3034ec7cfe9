"""The searches, on integer vectors. Nothing here knows text, torch or TextAttack."""
