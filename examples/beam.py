"""A search of one's own, for `hydratext compare --attacks examples/beam.py:NarrowBeam`."""

from textattack.search_methods import BeamSearch


class NarrowBeam(BeamSearch):
    def __init__(self) -> None:
        super().__init__(beam_width=2)
