"""Scans and their companions on disk. Each format loads its library only when used."""
