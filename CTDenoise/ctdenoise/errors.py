"""The one error that means "the user can fix this"."""


class InputError(ValueError):
    """Bad input or usage. The message names the cause and, where there is one, the way out."""
