"""What TextAttack sees: goal functions, search methods and recipes."""
