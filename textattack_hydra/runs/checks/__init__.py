"""What a run learns and checks of its model. A mistake must not pass for robustness."""
