"""How much less dose a case's low-dose scan took."""

from pathlib import Path

from ctdenoise.datasets.cohort import Case
from ctdenoise.errors import InputError


def dose_reduction(case: Case) -> float | None:
    """R = 100 · (1 - low DLP / normal DLP), in per cent."""
    normal, low = case_dlps(case)
    if not (normal and low):
        return None
    if low >= normal:
        raise InputError(f"dlp_low ({low:g}) is not below dlp_normal ({normal:g}). Are they swapped?")
    return 100 * (1 - low / normal)


def case_dlps(case: Case) -> tuple[float | None, float | None]:
    return _dlp(case, "normal"), _dlp(case, "low")


def _dlp(case: Case, role: str) -> float | None:
    given: float | Path | None = getattr(case, f"dlp_{role}")
    if not isinstance(given, Path):
        return given
    from ctdenoise.io.dicom.dose import read_exposures

    exposures = read_exposures(given)
    dlps, is_shared = [each.dlp for each in exposures], case.dlp_normal == case.dlp_low
    if len(dlps) == 1 and not is_shared:
        return dlps[0]
    events = _events(getattr(case, role), getattr(case, f"series_{role}"))
    if own := [each.dlp for each in exposures if each.event_uid in events]:
        return sum(own)
    if len(dlps) == 2 and is_shared:
        return max(dlps) if role == "normal" else min(dlps)
    raise InputError(
        f"The dose report lists the DLPs {', '.join(f'{dlp:g}' for dlp in dlps)} mGy·cm, and nothing shows which is "
        f"the {role}-dose scan's. Type it as dlp_{role}."
    )


def _events(scan: Path | None, series: str) -> set[str]:
    from ctdenoise.io.dicom.stacks import choose_stack
    from ctdenoise.io.formats import volume_ending

    if scan is None or volume_ending(scan):
        return set()
    frames = choose_stack(scan, series or None).frames
    return {uid for frame in frames for uid in frame.text("IrradiationEventUID").split("\\") if uid}
