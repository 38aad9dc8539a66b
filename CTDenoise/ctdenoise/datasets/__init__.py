"""Cohort files, and training sets on disk."""
