"""Attacking many rows at once: pooled in one process, or spread over workers."""
