"""The published searches that TextAttack lacks, written without it."""
