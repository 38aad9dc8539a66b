"""Reading and writing a scan in whichever format its path names."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path

from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.hounsfield import require_hounsfield
from ctdenoise.io.formats import DETACHED_ENDINGS, NIFTI_ENDINGS, volume_ending
from ctdenoise.output import check_output
from ctdenoise.progress import Progress, silent, track
from ctdenoise.scan import Scan
from ctdenoise.slicewise import rounded_like, store_planes


def read_scan(
    path: str | PathLike[str],
    *,
    series: str | int | None = None,
    allow_gaps: bool = False,
    assume_hu: bool = False,
    progress: Progress = silent,
) -> Scan:
    """Read a DICOM folder or file, or a NIfTI, NRRD or MetaImage file.

    Args:
        series: The number or UID of the series, where a folder holds several.
        allow_gaps: Accept a DICOM series with missing slices.
        assume_hu: Accept values that do not look like HU.
    """
    path = Path(path)
    if path.is_file() and volume_ending(path):
        from ctdenoise.io.volume import read_volume

        scan = read_volume(path, assume_hu=assume_hu)
    else:
        from ctdenoise.io.dicom.reader import read_stack
        from ctdenoise.io.dicom.stacks import choose_stack

        scan = read_stack(choose_stack(path, series), allow_gaps=allow_gaps, assume_hu=assume_hu, progress=progress)
    require_hounsfield(scan)
    return scan


def scan_files(path: Path) -> list[Path]:
    """Every file that reading this path could depend on."""
    from ctdenoise.io.dicom.files import files_under
    from ctdenoise.io.volume import data_files

    if not path.exists():
        raise InputError(f"{path} does not exist.")
    return [*files_under(path), *(data_files(path) if path.is_file() else ())]


def check_writable(scan: Scan, path: Path, *, overwrite: bool) -> None:
    """Raise now what `write_scan` would raise after a long job."""
    ending = volume_ending(path)
    check_output(path, folder=not ending, overwrite=overwrite, inputs=scan.files)
    if ending in DETACHED_ENDINGS:
        check_output(path.with_suffix(".raw"), folder=False, overwrite=overwrite, inputs=scan.files)
    way_out = "Write a DICOM folder instead (an output with no file ending)"
    if ending and scan.geometry.uneven:
        raise InputError(f"The slices are unevenly spaced, which a {ending} file cannot hold. {way_out}.")
    if ending in NIFTI_ENDINGS and scan.geometry.tilted:
        raise InputError(f"The slices are sheared by gantry tilt, which NIfTI cannot hold. {way_out}, or a .nrrd file.")


def write_scan(scan: Scan, path: str | PathLike[str], *, overwrite: bool = False, progress: Progress = silent) -> Path:
    """Write a volume file if the path has a known ending, and else a new DICOM series in that folder."""
    path, planes = Path(path), scan.planes()
    check_writable(scan, path, overwrite=overwrite)
    if volume_ending(path):
        from ctdenoise.io.volume import write_volume

        write_volume(scan, path)
    else:
        from ctdenoise.io.dicom.writer import write_series

        write_series(scan, path, track(planes, stage="Writing", total=len(planes), progress=progress))
    return path


def write_planes(scan: Scan, planes: Iterable[NDArray], path: Path, *, overwrite: bool = False) -> Path:
    """Write the scan with new planes, which may still be in the making. Its own voxels may be written over."""
    if volume_ending(path):
        return write_scan(replace(scan, voxels=store_planes(scan, planes, in_place=True)), path, overwrite=overwrite)
    from ctdenoise.io.dicom.writer import write_series

    check_writable(scan, path, overwrite=overwrite)
    write_series(scan, path, (rounded_like(scan.voxels, plane) for plane in planes))
    return path
