"""Sending a series to a PACS with C-STORE."""

from dataclasses import dataclass
from pathlib import Path

from pydicom.uid import ExplicitVRLittleEndian, ImplicitVRLittleEndian
from pynetdicom import AE
from pynetdicom.association import Association
from pynetdicom.status import code_to_category

from ctdenoise.errors import InputError
from ctdenoise.io.dicom.files import read_dataset
from ctdenoise.io.dicom.frames import Frame
from ctdenoise.progress import Progress, silent, track

_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Pacs:
    host: str
    port: int
    called_title: str
    calling_title: str

    def __str__(self) -> str:
        return f"{self.called_title} at {self.host}:{self.port}"


def send_frames(frames: list[Frame], pacs: Pacs, *, progress: Progress = silent) -> int:
    """Send each frame's file once, and return how many. Raises ConnectionError unless all were stored."""
    paths = list(dict.fromkeys(frame.path for frame in frames))
    association = _associate(frames, pacs)
    try:
        for sent, path in enumerate(track(paths, stage="Sending", total=len(paths), progress=progress)):
            if failure := _store(association, path):
                raise ConnectionError(
                    f"{pacs} {failure} after {sent} of {len(paths)} images, so its copy is incomplete."
                )
    except BaseException:
        association.abort()
        raise
    association.release()
    return len(paths)


def _associate(frames: list[Frame], pacs: Pacs) -> Association:
    if not pacs.host.strip() or not 0 < pacs.port < 2**16:
        raise InputError("A PACS needs a host name and a port from 1 to 65535.")
    try:
        entity = AE(pacs.calling_title)
        entity.connection_timeout = entity.acse_timeout = entity.dimse_timeout = _TIMEOUT_SECONDS
        # Every PACS takes implicit VR, to which pynetdicom converts uncompressed images where it must.
        syntaxes = {read_dataset(frame.path, pixels=False).file_meta.TransferSyntaxUID for frame in frames}
        for sop_class in {frame.text("SOPClassUID") for frame in frames}:
            for syntax in sorted(syntaxes | {ExplicitVRLittleEndian, ImplicitVRLittleEndian}):
                entity.add_requested_context(sop_class, syntax)
        association = entity.associate(pacs.host.strip(), pacs.port, ae_title=pacs.called_title)
    except ValueError as error:
        raise InputError(f"Cannot send to {pacs}: {error}.") from error
    except OSError as error:
        raise ConnectionError(f"Cannot reach {pacs}: {error}.") from error
    if association.is_rejected:
        raise ConnectionError(f"{pacs} refused the connection. Check both AE titles with its administrator.")
    if not association.is_established:
        raise ConnectionError(f"Cannot reach {pacs}, or it takes no CT images. Check the host and the port.")
    return association


def _store(association: Association, path: Path) -> str | None:
    """What went wrong, if anything."""
    try:
        status = association.send_c_store(read_dataset(path, pixels=True)).get("Status")
    except RuntimeError:
        status = None
    except ValueError:
        return "does not accept this kind of image or compression"
    if status is None:
        return "interrupted the transfer"
    return None if code_to_category(status) in ("Success", "Warning") else f"refused an image (status 0x{status:04X})"
