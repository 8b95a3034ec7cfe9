"""HydraText against a model that returns only labels.

textattack attack --attack-from-file recipes/hydratext_decision.py ...
"""

from textattack_hydra import HydraTextDecision

attack = HydraTextDecision.build
