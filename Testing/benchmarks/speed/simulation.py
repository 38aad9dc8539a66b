"""Noise simulation, beside a loop that projects and reconstructs each slice with ASTRA."""

import astra
import numpy as np

import ctdenoise
from ctdenoise.quality.noise import mean_frequency, uniform_patches
from ctdenoise.simulation.calibration import fit_kernel
from ctdenoise.simulation.low_dose import add_poisson_noise
from ctdenoise.simulation.scanner import WATER_PER_MM
from Testing.benchmarks.common import fastest, in_own_process, print_table, run_command
from Testing.benchmarks.speed.inputs import CHEST, SMALL

I0, VIEWS, RAYS = 1e5, 720, 736


def astra_slice(image, pixel_mm, rng):
    volume, unit = astra.create_vol_geom(*image.shape), WATER_PER_MM * pixel_mm
    beam = astra.create_proj_geom("parallel", 1, RAYS, np.linspace(0, np.pi, VIEWS, endpoint=False))
    projector = astra.create_projector("linear", beam, volume)
    _, sinogram = astra.create_sino(np.maximum(1 + image / 1000, 0) * unit, projector)
    if rng:
        sinogram = -np.log(np.maximum(rng.poisson(I0 * np.exp(-sinogram)), 1) / I0)
    result, given = astra.data2d.create("-vol", volume), astra.data2d.create("-sino", beam, sinogram)
    settings = {"ProjectorId": projector, "ProjectionDataId": given, "ReconstructionDataId": result}
    astra.algorithm.run(astra.algorithm.create(astra.astra_dict("FBP") | settings))
    return 1000 * (astra.data2d.get(result) / unit - 1)


def in_memory(path):
    scan = ctdenoise.read(path)
    return fastest(lambda: ctdenoise.simulate(scan, dose=0.25), repeats=1)


def spectra(scan):
    """Of the peer's noise, and of ours through a kernel that is fitted to it."""
    images, rng = scan.planes()[::4], np.random.default_rng(0)
    theirs = np.array(
        [astra_slice(each, scan.pixel_mm, rng) - astra_slice(each, scan.pixel_mm, None) for each in images]
    )
    ours = np.array(list(add_poisson_noise(images, pixel_mm=scan.pixel_mm, i0=I0, kernel=fit_kernel(theirs), seed=0)))
    return [mean_frequency(each) for each in uniform_patches(images, theirs, ours - images)]


def report(folder):
    scan, rows = ctdenoise.read(SMALL), []
    peer = fastest(lambda: astra_slice(scan.voxels[8], scan.pixel_mm, np.random.default_rng(0)))
    for path in (SMALL, CHEST):
        slices, output = len(list(path.iterdir())), ("-o", folder / "simulated", "--overwrite")
        for name, (seconds, peak) in (
            ("`simulate`, DICOM to DICOM", run_command("simulate", path, "--dose", 0.25, *output)),
            ("`ctdenoise.simulate`, in memory", in_own_process(in_memory, path)),
        ):
            rows.append((name, slices, seconds, peak, f"{peer * slices / seconds:.1f}"))
    print_table(["", "Slices", "Seconds", "Peak GB", "Times the peer"], [("The peer", 1, peer, "", 1), *rows])
    print_table(
        ["The peer's mean noise frequency, cycles a pixel", "Ours"], [[f"{each:.3f}" for each in spectra(scan)]]
    )
