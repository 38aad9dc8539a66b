"""The panel's six steps."""
