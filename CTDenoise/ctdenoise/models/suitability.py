"""How a model meets a scan: which of its sources serves, and whether it was tested on the like."""

from ctdenoise.errors import InputError
from ctdenoise.models.info import ModelInfo
from ctdenoise.vendors import vendor_name

_MEASURES = {"noise_hu": ("noise", "HU"), "slice_mm": ("slice thickness", "mm")}


def source_called(info: ModelInfo, name: str) -> str | None:
    """The model's own spelling of a source, if it has that one."""
    return next((source for source in info.sources if source.casefold() == name.casefold()), None)


def choose_source(info: ModelInfo, asked: str | None, vendor: str) -> str | None:
    """None means the mean of all the model's sources."""
    if asked is None:
        matches = [source for source in info.sources if vendor and vendor_name(source) == vendor]
        return matches[0] if len(matches) == 1 else None
    if (source := source_called(info, asked.strip())) is not None:
        return source
    raise InputError(f"The model has no source '{asked}'. It has: {', '.join(info.sources) or 'none'}.")


def outside_tested_range(info: ModelInfo, *, body_part: str, **measured: float | None) -> list[str]:
    notes = []
    for key, (name, unit) in _MEASURES.items():
        if key in info.tested_on and (value := measured[key]) is not None:
            low, high = info.tested_on[key]
            if not 0.8 * low <= value <= 1.25 * high:
                notes.append(f"The scan's {name} is {value:.3g} {unit}; the model was tested from {low:g} to {high:g}.")
    parts = info.tested_on.get("body_parts")
    if parts and body_part and not any(part in body_part.casefold() for part in parts):
        notes.append(f"The scan's body part is {body_part}; the model was tested on: {', '.join(parts)}.")
    return notes
