"""The panels, in a process of their own: like Slicer's, it must not load torch."""

import subprocess
import sys


def report(folder):
    subprocess.run([sys.executable, "-m", "Testing.benchmarks.speed.in_slicer"], check=True)
