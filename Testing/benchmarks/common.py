"""What the benchmarks share."""

import os
import pickle
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

DATA = Path(os.environ.get("CTDENOISE_DATA", Path(__file__).parents[3] / "shared" / "data"))
_ENVIRONMENT = dict(os.environ)


def print_table(header, rows):
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(f'{cell:.2f}' if isinstance(cell, float) else str(cell) for cell in row)} |", flush=True)


def run_command(*arguments):
    """Seconds and peak memory in GB of one whole `ctdenoise` command."""
    started = time.perf_counter()
    peak = _peak_of([sys.executable, "-m", "ctdenoise", *map(str, arguments), "--progress", "none"])
    return time.perf_counter() - started, peak


def in_own_process(function, *arguments):
    """What the function returns, and its peak memory in GB."""
    code = "import pickle, sys; f, a = pickle.load(open(sys.argv[1], 'rb')); r = pickle.dumps(f(*a))\n"
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "call")).write_bytes(pickle.dumps((function, arguments)))
        peak = _peak_of([sys.executable, "-c", code + "with open(sys.argv[1], 'wb') as o: o.write(r)", path])
        return pickle.loads(path.read_bytes()), peak


def _peak_of(command):
    import psutil

    child, peak = psutil.Popen(command, stdout=subprocess.DEVNULL, env=_ENVIRONMENT), 0
    while child.poll() is None:
        peak = max(peak, child.memory_info().rss)
        time.sleep(0.02)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    return peak / 1e9


def fastest(work, repeats=3, seconds=0):
    """With `seconds`, from two runs up to as many as fit in that time."""
    times = timeit.repeat(work, number=1, repeat=2 if seconds else repeats)
    while sum(times) + min(times) < seconds:
        times.append(timeit.timeit(work, number=1))
    return min(times)
