"""Decoding a frame's pixel data into HU."""

import tempfile
import threading
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate, get_frame
from pydicom.pixels import pixel_array

from ctdenoise.errors import InputError
from ctdenoise.io.dicom.files import read_dataset
from ctdenoise.io.dicom.frames import Frame

_DECODED_BY_PYDICOM = {
    *uid.UncompressedTransferSyntaxes,
    *uid.JPEGLSTransferSyntaxes,
    uid.JPEG2000Lossless,
    uid.JPEG2000,
    uid.RLELossless,
}
_IMAGE_PIXEL_MODULE = slice(0x00280002, 0x00280104)
_END_OF_IMAGE = b"\xff\xd9"
# The locale that `unicode_paths` switches belongs to the whole process.
_ITK_LOCK = threading.Lock()


class PixelReader:
    """Keeps the last file open in memory, so that a multi-frame file is read once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: tuple[Path, Dataset] | None = None

    def hounsfield(self, frame: Frame) -> NDArray:
        slope, intercept = frame.rescale
        try:
            stored = self._stored(frame).reshape(frame.shape)
        except Exception as error:  # Each decoder raises its own kinds.
            reason = " ".join(str(error).split())
            raise InputError(
                f"{frame.name} is truncated or damaged: its image cannot be decoded ({reason})."
            ) from error
        if slope == 1 and intercept.is_integer() and abs(intercept) < 2**24 and stored.itemsize <= 2:
            return np.add(stored, int(intercept), dtype=np.int32)
        return (stored * slope + intercept).astype(np.float32)

    def _stored(self, frame: Frame) -> NDArray:
        with self._lock:
            if not self._last or self._last[0] != frame.path:
                self._last = frame.path, read_dataset(frame.path, pixels=True)
            dataset = self._last[1]
        if "PixelData" not in dataset:
            raise EOFError("the pixel data is missing or cut short")
        if frame.index is None and int(dataset.get("NumberOfFrames") or 1) > 1:
            raise ValueError("it has several frames and no position for each")
        if dataset.file_meta.TransferSyntaxUID in _DECODED_BY_PYDICOM:
            return pixel_array(dataset, index=frame.index)
        return _decode_with_itk(dataset, frame.index or 0)


def _decode_with_itk(dataset: Dataset, index: int) -> NDArray:
    """For the JPEG family, whose pydicom decoders are GPL or lack 12-bit support.

    ITK reads only files and applies the rescale itself, so it gets a copy of the bare image.
    """
    import SimpleITK as sitk

    from ctdenoise.io.itk import unicode_paths

    stream = get_frame(dataset.PixelData, index, number_of_frames=int(dataset.get("NumberOfFrames") or 1))
    if _END_OF_IMAGE not in stream[-16:]:
        raise EOFError("the compressed image has no end")
    bare = dataset[_IMAGE_PIXEL_MODULE]
    bare.pop("NumberOfFrames", None)
    bare.file_meta = FileMetaDataset()
    bare.file_meta.TransferSyntaxUID = dataset.file_meta.TransferSyntaxUID
    bare.SOPClassUID, bare.SOPInstanceUID = uid.CTImageStorage, uid.generate_uid()
    bare.add_new("PixelData", "OB", encapsulate([stream]))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "frame.dcm")
        bare.save_as(path, enforce_file_format=True)
        with _ITK_LOCK, unicode_paths():
            return sitk.GetArrayFromImage(sitk.ReadImage(str(path), imageIO="GDCMImageIO"))
