"""The oldest Slicer that works. This file must load on older ones too, to say so."""

import slicer

_OLDEST = (5, 12)


def why_unsupported() -> str:
    """Empty if this Slicer will do."""
    running = (int(slicer.app.majorVersion), int(slicer.app.minorVersion))
    if running >= _OLDEST:
        return ""
    return (
        f"CTDenoise needs 3D Slicer {_OLDEST[0]}.{_OLDEST[1]} or newer, and this is {running[0]}.{running[1]}. "
        "Get it from download.slicer.org."
    )
