"""Denoising every scan under a folder."""
