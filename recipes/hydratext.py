"""HydraText against a model that returns scores.

textattack attack --attack-from-file recipes/hydratext.py ...
"""

from textattack_hydra import HydraText

attack = HydraText.build
