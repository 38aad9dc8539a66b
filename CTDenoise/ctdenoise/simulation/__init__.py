"""Simulated low-dose noise and generated phantoms."""
