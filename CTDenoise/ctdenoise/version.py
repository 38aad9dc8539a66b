"""The release number, read by the package, the wheel and the extension alike."""

__version__ = "0.1.0"
