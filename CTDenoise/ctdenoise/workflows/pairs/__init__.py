"""From a cohort file to a dataset."""
