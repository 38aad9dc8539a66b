"""Elastix stages, and the maps that show how well they fitted."""
