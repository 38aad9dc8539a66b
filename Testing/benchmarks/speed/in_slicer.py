"""Both panels, in the test host, beside the command line."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import slicer

import ctdenoise
from Testing.benchmarks.common import print_table, run_command
from Testing.benchmarks.speed.inputs import stretched_chest
from Testing.extension.host import application

application.start()

# These need the host's `qt` and module paths.
from CTDenoiseSlicer import nodules, views  # noqa: E402
from CTDenoiseSlicer.sample_data import add_scan  # noqa: E402
from Testing.extension import researcher  # noqa: E402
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


def reading(slices):
    scan = stretched_chest(slices)
    with tempfile.TemporaryDirectory() as folder:
        path = ctdenoise.write(scan, Path(folder, "scan.nrrd"))
        command_line, _ = run_command("denoise", path, "-o", Path(folder, "out.nrrd"))
    widget = user.open_module("CTDenoise")
    panel = widget.panel
    add_scan(scan, "CT")
    started = time.perf_counter()
    user.click(panel.denoise.ui.applyButton)
    stall = user.wait_until(lambda: len(slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")) > 1)
    first = time.perf_counter() - started
    stall = max(stall, user.wait_until(lambda: not panel.denoise.tasks.busy, seconds=600))
    apply = time.perf_counter() - started
    user.click(panel.contrast.ui.noduleButton)
    center = views.view_center()
    user.click_in_view(center)
    line = nodules.line_nodes()[0]
    print_table(
        [f"512x512x{slices}", "Seconds"],
        [
            ("The command line, NRRD to NRRD", command_line),
            ("The first denoised slice", first),
            ("Apply", apply),
            ("Longest stall of the event loop", stall),
            ("A strength change", seconds_until_shown(lambda n: panel.compare.ui.strengthSlider.setValue(10 * n))),
            (
                "A moved line",
                seconds_until_shown(lambda n: line.SetNthControlPointPositionWorld(1, center + np.array([9, n, 0]))),
            ),
        ],
    )
    user.close_module(widget)


def training(folder):
    # In a process of its own, which may load torch.
    code = "import pathlib, sys, Testing.benchmarks.scale as s; s.write_long_pair(pathlib.Path(sys.argv[1]))"
    subprocess.run([sys.executable, "-c", code, folder], check=True)
    (folder / "cohort.csv").write_text("case,normal,low\nchest,normal.nrrd,moved.nrrd")
    widget = user.open_module("CTDenoiseTraining")
    panel = widget.panel
    researcher.answer(panel.cases.ui.openButton, folder / "cohort.csv")
    researcher.run(panel, panel.register, panel.register.ui.registerButton)
    stall, ui = user.wait_until(lambda: not panel.inspect.tasks.busy), panel.inspect.ui
    ui.patchesBox.checked = True
    print_table(
        ["A registered 512x512x300 pair", "Seconds"],
        [
            ("Longest stall while it loads", stall),
            ("Another view", seconds_until_shown(lambda n: ui.viewBox.setCurrentIndex((n + 1) % 7))),
            ("Another threshold", seconds_until_shown(lambda n: ui.thresholdSlider.setValue(10 * n))),
        ],
    )


if __name__ == "__main__":
    for slices in (16, 300):
        reading(slices)
        slicer.mrmlScene.Clear(0)
    with tempfile.TemporaryDirectory() as scratch:
        training(Path(scratch))
