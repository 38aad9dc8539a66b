"""Which file endings mean which format."""

from pathlib import Path

NIFTI_ENDINGS = (".nii", ".nii.gz")
DETACHED_ENDINGS = (".nhdr", ".mhd")
VOLUME_ENDINGS = (*NIFTI_ENDINGS, ".nrrd", ".mha", *DETACHED_ENDINGS)


def volume_ending(path: Path) -> str | None:
    """The ending that makes this a volume file, or None for DICOM."""
    return next((ending for ending in VOLUME_ENDINGS if path.name.lower().endswith(ending)), None)
