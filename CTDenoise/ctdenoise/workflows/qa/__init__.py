"""The physics checks of a model on one scan."""
