"""What the benchmarks share."""

import os
import subprocess
import sys
import time
import timeit
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

DATA = Path(os.environ.get("CTDENOISE_DATA", Path(__file__).parents[3] / "shared" / "data"))


def print_table(header, rows):
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(f'{cell:.2f}' if isinstance(cell, float) else str(cell) for cell in row)} |", flush=True)


def spread_slices(scan, count):
    """The scan cut down to evenly spread slices, for measurements made slice by slice."""
    chosen = ((np.arange(count) + 0.5) * len(scan.voxels) / count).astype(int)
    return replace(scan, voxels=scan.voxels[chosen], frames=tuple(scan.frames[index] for index in chosen))


def run_command(*arguments):
    """Seconds and peak memory in GB of one whole `ctdenoise` command."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "ctdenoise", *map(str, arguments)]
    child = psutil.Popen([*command, "--progress", "none"], stdout=subprocess.DEVNULL)
    peak = 0
    while child.poll() is None:
        peak = max(peak, child.memory_info().rss)
        time.sleep(0.02)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    return time.perf_counter() - started, peak / 1e9


def fastest(work, repeats=3):
    return min(timeit.repeat(work, number=1, repeat=repeats))
