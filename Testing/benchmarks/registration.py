"""Registration beside stock itk-elastix, on one real pair and on practice pairs; and which scan to warp."""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import ctdenoise
from ctdenoise.datasets import layout
from ctdenoise.datasets.stored import open_dataset
from ctdenoise.io.landmarks import read_landmarks
from ctdenoise.quality.noise import scan_noise
from ctdenoise.quality.patches import Selection
from ctdenoise.registration.elastix import find_transform
from ctdenoise.registration.result import assess
from ctdenoise.registration.transforms import map_points
from ctdenoise.workflows.practice import practice_pair, write_practice_pair
from Testing.benchmarks.cohorts import CHESTS, slab
from Testing.benchmarks.common import DATA, print_table, run_command
from Testing.benchmarks.speed.registration import stock

SCANS = [DATA / "registration" / f"{name}.mha" for name in ("baseline", "followup")]
POINTS = [path.with_name(f"{path.stem}_landmarks51.txt") for path in SCANS]
UNTUNED = ["test/ge/LIDC-0001", "test/siemens/LungFCP-0001", "test/philips/LIDC-0314"]


def real_pair(folder):
    normal, low = map(ctdenoise.read, SCANS)
    points = [read_landmarks(path, scan.geometry) for path, scan in zip(POINTS, (normal, low), strict=True)]
    seconds, error = stock(SCANS, points)
    yield "Stock rigid + B-spline", "", error, "", seconds
    noise = np.random.default_rng(0).normal(0, 150, low.voxels.shape).astype(np.int16)
    for name, moving, preset in (
        ("`default`", low, "default"),
        ("`default`, with white noise added", replace(low, voxels=low.voxels + noise), "default"),
        *((f"`default`, at a simulated {d:.0%} dose", ctdenoise.simulate(low, dose=d), "default") for d in (0.3, 0.06)),
        ("`paper`", low, "paper"),
    ):
        started = time.perf_counter()
        report = ctdenoise.register(normal, moving, preset=preset, landmarks=POINTS).report
        seconds, noise_hu = time.perf_counter() - started, round(scan_noise(moving.planes()))
        yield name, noise_hu, report["landmark_error_mm"], f"{report['folded_fraction']:.2%}", seconds
    yield "`default`, the whole command", "", "", "", run_command("register", *SCANS, "-o", folder / "fit")[0]


def practice(name):
    normal, low, points = practice_pair(ctdenoise.read(DATA / name), dose=0.06, seed=11)
    started = time.perf_counter()
    transform = find_transform(normal, low, preset="default")
    report = assess(normal, low, transform, selection=Selection()).report
    errors = map_points(transform, points[0]) - points[1]
    in_mm, in_voxels = (np.linalg.norm(errors / unit, axis=1).mean() for unit in (1, normal.geometry.spacing))
    shares = (f"{report[key]:.0%}" for key in ("accepted_fraction", "noise_kept"))
    return name, len(normal.voxels), in_mm, in_voxels, *shares, time.perf_counter() - started


def warps(folder):
    """Train on either dataset, and score on another patient whose noise was added without any warp."""
    rows = ["case,normal,low"]
    for seed, name in enumerate(CHESTS[:1] + CHESTS[2:]):
        write_practice_pair(slab(name, 14), folder / f"pair{seed}", dose=0.06, seed=seed)
        rows.append(f"{seed},pair{seed}/normal.nrrd,pair{seed}/low.nrrd")
    (folder / "cohort.csv").write_text("\n".join(rows))
    clean = slab(CHESTS[1], 4)
    noisy = ctdenoise.simulate(clean, dose=0.06)
    for warp in ("normal", "low"):
        ctdenoise.pairs(folder / "cohort.csv", folder / warp, warp=warp)
        kept = [
            scan_noise(case.load(layout.NOISY)) / scan_noise(ctdenoise.read(folder / f"pair{n}/low.nrrd").planes())
            for n, case in enumerate(open_dataset(folder / warp))
        ]
        scores = []
        for seed in range(3):
            trained = ctdenoise.train(folder / warp, folder / f"{warp}{seed}", steps=1500, patch=40, seed=seed)
            scores.append(ctdenoise.evaluate(ctdenoise.denoise(noisy, model=trained["model"]), clean)["psnr"])
        yield f"`--warp {warp}`", f"{np.mean(kept):.0%}", *scores


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["real", "practice", "warp"])
    parts = parser.parse_args().parts
    with tempfile.TemporaryDirectory() as scratch:
        if "real" in parts:
            print_table(
                ["Settings", "Noise SD, HU", "Mean landmark error, mm", "Folded", "Seconds"], real_pair(Path(scratch))
            )
        if "practice" in parts:
            header = ["Practice pair", "Slices", "Error, mm", "In voxels", "Accepted", "Noise kept", "Seconds"]
            print_table(header, map(practice, UNTUNED))
        if "warp" in parts:
            print_table(
                ["", "Noise SD kept", "PSNR in [-1350, 150] HU, seed 0", "Seed 1", "Seed 2"], warps(Path(scratch))
            )
