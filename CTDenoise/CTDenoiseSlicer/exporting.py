"""Writing a denoised volume through the engine's own writer. Slicer's would label it ORIGINAL."""

import json
from datetime import datetime
from pathlib import Path

import slicer

from ctdenoise.errors import InputError
from ctdenoise.io.formats import volume_ending
from ctdenoise.output import numbered_names
from CTDenoiseSlicer import volumes
from CTDenoiseSlicer.results import DenoisedVolume
from CTDenoiseSlicer.tasks import Steps, run_engine, scratch_folder


def export(result: DenoisedVolume, path: Path, *, overwrite: bool = False) -> Steps[str]:
    """To a volume file if the path has such an ending, and else to a DICOM folder."""
    files = volumes.source_files(result.original) if result.original else []
    as_dicom = not volume_ending(path)
    if as_dicom and (not files or volume_ending(files[0])):
        raise InputError(
            "The DICOM source of this volume is unknown, so it cannot join a patient's study. "
            "Export it as NIfTI or NRRD instead, or load the series through the DICOM module and denoise that."
        )
    with scratch_folder() as scratch:
        (scratch / "files.json").write_text(json.dumps(list(map(str, files))))
        options = [f"--output={path}", f"--source-files={scratch / 'files.json'}", *["--overwrite"] * overwrite]
        yield from volumes.write_volume(result.node, scratch / "result.nrrd")
        if as_dicom:
            yield from volumes.write_volume(result.original, scratch / "original.nrrd")
            options.append(f"--original={scratch / 'original.nrrd'}")
        yield from run_engine(["export", scratch / "result.nrrd", *options], scratch)
    return f"Wrote {path}."


def export_to_database(result: DenoisedVolume) -> Steps[str]:
    from DICOMLib import DICOMUtils

    if not (slicer.dicomDatabase and slicer.dicomDatabase.isOpen):
        raise InputError("Slicer's DICOM database is not open. Open the DICOM module once to create it.")
    with scratch_folder() as scratch:
        yield from export(result, scratch / "series")
        if not DICOMUtils.importDicom(str(scratch / "series"), copyFiles=True):
            raise InputError("Slicer could not import the series into its DICOM database; its log has the reason.")
    return "Added the series to Slicer's DICOM database."


def send_to_pacs(result: DenoisedVolume, *, host: str, port: int, called_title: str, calling_title: str) -> Steps[str]:
    if not host.strip():
        raise InputError("Enter the host name of the PACS.")
    address = [f"--host={host}", f"--port={port}", f"--called-aet={called_title}", f"--calling-aet={calling_title}"]
    with scratch_folder() as scratch:
        yield from export(result, scratch / "series")
        report = yield from run_engine(["send", scratch / "series", *address], scratch)
    return f"Sent {report['sent']} images to {called_title}."


def new_series_folder(parent: Path) -> Path:
    """A free name, so that an export never mixes with what the chosen folder holds."""
    names = numbered_names(f"CTDenoise-{datetime.now():%Y%m%d-%H%M%S}")
    return next(parent / name for name in names if not (parent / name).exists())
