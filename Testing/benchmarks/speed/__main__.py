"""Every feature as users call it, on a small and a large input, beside its peer, with peak memory."""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

PARTS = ("denoising", "networks", "training", "simulation", "registration", "dicom", "scores", "panels")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"{', '.join(PARTS)} (default: all)")
    with tempfile.TemporaryDirectory() as scratch:
        for part in parser.parse_args().parts:
            import_module(f"Testing.benchmarks.speed.{part}").report(Path(scratch))
