"""Recipes, losses and the training loop. Needs only torch and numpy arrays, no file formats."""
