"""The CTDenoise panel on a 512x512x300 scan, in the test host, beside the command line."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import ctdenoise
from Testing.benchmarks.common import DATA, print_table, run_command
from Testing.extension.host import application

application.start()

# These need the host's `qt` and module paths.
from CTDenoiseSlicer import nodules, views  # noqa: E402
from CTDenoiseSlicer.sample_data import add_scan  # noqa: E402
from Testing.extension.host import user  # noqa: E402


def seconds_until_shown(change, repeats=8):
    """The slowest of several changes, each until both views have their new image."""
    times = []
    for repeat in range(repeats):
        started = time.perf_counter()
        change(repeat)
        user.wait_until(lambda: True)
        for name in (views.LEFT, views.RIGHT):
            user.slice_logic(name).GetImageDataConnection().GetProducer().Update()
        times.append(time.perf_counter() - started)
        user.idle(0.6)
    return max(times)


def main():
    chest = ctdenoise.read(DATA / "test/ge/LIDC-0001")
    scan = replace(chest, voxels=np.resize(chest.voxels, (300, 512, 512)), frames=())
    with tempfile.TemporaryDirectory() as folder:
        path = ctdenoise.write(scan, Path(folder, "scan.nrrd"))
        command_line, _ = run_command("denoise", path, "-o", Path(folder, "out.nrrd"))
    panel = user.open_module("CTDenoise").panel
    add_scan(scan, "CT")
    started = time.perf_counter()
    user.click(panel.denoise.ui.applyButton)
    stall = user.wait_until(lambda: not panel.denoise.tasks.busy, seconds=600)
    apply = time.perf_counter() - started
    user.click(panel.contrast.ui.noduleButton)
    center = views.view_center()
    user.click_in_view(center)
    line = nodules.line_nodes()[0]
    print_table(
        ["512x512x300", "Seconds"],
        [
            ("The command line, NRRD to NRRD", command_line),
            ("Apply", apply),
            ("Longest stall of the event loop", stall),
            ("A strength change", seconds_until_shown(lambda n: panel.compare.ui.strengthSlider.setValue(10 * n))),
            (
                "A moved line",
                seconds_until_shown(lambda n: line.SetNthControlPointPositionWorld(1, center + np.array([9, n, 0]))),
            ),
        ],
    )


if __name__ == "__main__":
    main()
