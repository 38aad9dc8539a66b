"""`register` on a second breath of a chest, beside stock itk-elastix."""

import time
from dataclasses import replace

import numpy as np

import ctdenoise
from ctdenoise.registration.transforms import map_points
from ctdenoise.simulation.breathing import Breath, known_landmarks, second_breath
from Testing.benchmarks.common import DATA, in_own_process, print_table, run_command
from Testing.benchmarks.speed.inputs import stretched_chest, with_white_noise


def stock(paths, points):
    """Seconds, without loading ITK or the scans, and the mean landmark error."""
    import itk

    images, parameters = [itk.imread(path, itk.F) for path in paths], itk.ParameterObject.New()
    for stage in ("rigid", "bspline"):
        parameters.AddParameterMap(parameters.GetDefaultParameterMap(stage))
    method = itk.ElastixRegistrationMethod.New(*images, parameter_object=parameters)
    started = time.perf_counter()
    method.UpdateLargestPossibleRegion()
    seconds, transform = time.perf_counter() - started, method.GetCombinationTransform()
    mapped = [list(transform.TransformPoint(point)) for point in points[0].tolist()]
    return seconds, np.linalg.norm(mapped - points[1], axis=1).mean()


def in_memory(paths, points):
    scans, started = list(map(ctdenoise.read, paths)), time.perf_counter()
    transform = ctdenoise.register(*scans).transform
    return time.perf_counter() - started, np.linalg.norm(map_points(transform, points[0]) - points[1], axis=1).mean()


def rows(normal, folder):
    second, paths = second_breath(normal, breath := Breath(normal, 5)), [folder / "fixed.nrrd", folder / "moving.nrrd"]
    # Stock fails on scans that lie apart, so the table's move is undone.
    points, back = known_landmarks(second, breath, seed=5), normal.geometry.origin - second.geometry.origin
    points, second = (points[0], points[1] + back), replace(second, geometry=second.geometry.moved(back))
    for scan, path in zip((normal, with_white_noise(second)), paths, strict=True):
        ctdenoise.write(scan, path, overwrite=True)
    slices = len(normal.voxels)
    seconds, peak = run_command("register", *paths, "-o", folder / "fit", "--overwrite")
    ours, our_peak = in_own_process(in_memory, paths, points)
    (peer, error), peer_peak = in_own_process(stock, paths, points)
    yield "Stock", slices, peer, error, peer_peak, 1
    yield "`register`", slices, seconds, "", peak, f"{peer / seconds:.1f}"
    yield "`ctdenoise.register`", slices, *ours, our_peak, f"{peer / ours[0]:.1f}"


def report(folder):
    scans = ctdenoise.read(DATA / "test/siemens/LungFCP-0001"), stretched_chest(300)
    header = ["", "Slices", "Seconds", "Mean landmark error, mm", "Peak GB", "Times the peer"]
    print_table(header, (row for scan in scans for row in rows(scan, folder)))
