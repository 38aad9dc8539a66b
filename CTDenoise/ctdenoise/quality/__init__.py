"""Measurements of image quality, on plain arrays in HU."""
