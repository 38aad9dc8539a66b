"""Reading a series beside SimpleITK's reader, and writing it beside a pydicom loop."""

import tempfile
from pathlib import Path

import pydicom
import SimpleITK as sitk

import ctdenoise
from Testing.benchmarks.common import fastest, in_own_process, print_table
from Testing.benchmarks.speed.inputs import CHEST, SMALL, long_series


def pydicom_loop(paths, voxels, folder):
    series = pydicom.uid.generate_uid()
    for path, image in zip(paths, voxels, strict=True):
        dataset = pydicom.dcmread(path, stop_before_pixels=True)
        dataset.SeriesInstanceUID, dataset.SOPInstanceUID = series, pydicom.uid.generate_uid()
        dataset.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
        dataset.add_new("PixelData", "OW", (image - int(dataset.RescaleIntercept)).tobytes())
        dataset.save_as(folder / path.name, enforce_file_format=True)


def our_seconds(path):
    reading, scan = fastest(lambda: ctdenoise.read(path).geometry), ctdenoise.read(path)
    with tempfile.TemporaryDirectory() as folder:
        return reading, fastest(lambda: ctdenoise.write(scan, Path(tempfile.mkdtemp(dir=folder))))


def peer_seconds(path):
    reading = fastest(lambda: sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(path))))
    scan = ctdenoise.read(path)
    with tempfile.TemporaryDirectory() as folder:
        return reading, fastest(lambda: pydicom_loop(scan.files, scan.voxels, Path(tempfile.mkdtemp(dir=folder))))


def row(name, path):
    (ours, peak), (theirs, _) = (in_own_process(each, path) for each in (our_seconds, peer_seconds))
    cells = (cell for own, peer in zip(ours, theirs, strict=True) for cell in (own, f"{peer / own:.1f}"))
    return name, len(list(path.iterdir())), *cells, peak


def report(folder):
    ctdenoise.write(ctdenoise.read(CHEST), folder / "plain")
    series = [("JPEG-LS", SMALL), ("JPEG-LS", CHEST), ("Uncompressed", folder / "plain")]
    series.append(("Uncompressed", long_series(folder, 600)))
    header = ["", "Slices", "Reading, seconds", "Times the peer", "Writing, seconds", "Times the peer", "Peak GB"]
    print_table(header, (row(*each) for each in series))
