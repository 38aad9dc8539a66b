"""Render the pictures of the user guides: python -m Testing.extension.screenshots [reading] [training]."""

import os
import sys
import tempfile
from pathlib import Path

import slicer

from Testing.benchmarks.common import DATA, run_command
from Testing.extension.host import application

application.start()

# These need the host's `qt` and module paths.
from CTDenoiseSlicer.volumes import ijk_to_ras  # noqa: E402
from Testing.extension import researcher  # noqa: E402
from Testing.extension.host import render, user  # noqa: E402

FOLDER = application.REPOSITORY / "Resources" / "Screenshots"
MORE = "--all" in sys.argv
"""Also the steps and views that the guide has no picture of."""


def reading(views, scratch):
    widget = user.open_module("CTDenoise")
    panel = widget.panel
    scan = user.load_dicom(DATA / "test/philips/LIDC-0314", "LIDC-0314")
    user.run(panel.denoise, panel.denoise.ui.applyButton)

    def at(column, row):
        return (*(ijk_to_ras(scan) @ (column, row, 0, 1))[:2], -520)

    for view in views:
        view.logic.GetSliceNode().SetFieldOfView(190, 190, 1)
        view.logic.GetSliceNode().JumpSliceByCentering(*at(215, 255))
    user.click(panel.compare.ui.regionButton)
    user.click_in_view(at(237, 240))
    panel.contrast.ui.lineLengthBox.value = 18
    user.click(panel.contrast.ui.noduleButton)
    user.click_in_view(at(184, 244))
    render.save_window(widget, views, FOLDER / "reading.png", with_plot=True)
    user.click(panel.compare.ui.softTissueButton)
    panel.compare.ui.viewBox.currentIndex = 2
    panel.export.ui.destinationBox.currentText = "PACS"
    render.save_window(widget, views, FOLDER / "removed.png")
    user.close_module(widget)


def training(views, scratch):
    """Two practice pairs made from real chests that the bundled model did not learn from."""
    for seed, name in enumerate(("siemens/Lung_Dx-A0002-soft", "ge/LIDC-0002")):
        run_command("practice", DATA / "train" / name, "-o", scratch / f"pair{seed}", "--seed", seed)
    widget = user.open_module("CTDenoiseTraining")
    panel = widget.panel

    def save(step, name, **options):
        panel.show(step)
        render.save_window(widget, views, FOLDER / f"training-{name}.jpg", **options)

    researcher.answer(panel.cases.ui.newButton, scratch / "cohort.csv")
    for seed in range(2):
        researcher.answer(panel.cases.ui.addFilesButton, *(scratch / f"pair{seed}/{n}.nrrd" for n in ("normal", "low")))
        researcher.type_cells(panel, seed, source="practice", dlp_normal="300", dlp_low="18")
    researcher.run(panel, panel.register, panel.register.ui.registerButton)
    researcher.wait(panel.inspect)
    for view in views:
        view.logic.FitSliceToAll()
    panel.inspect.ui.viewBox.currentText = "Colour overlay"
    save(panel.inspect, "inspect")
    panel.inspect.ui.viewBox.currentText, panel.inspect.ui.patchesBox.checked = "Local SSIM", True
    panel.inspect.ui.thresholdSlider.value = 90
    save(panel.inspect, "patches")
    panel.inspect.ui.thresholdSlider.value = 40
    for mode in ("Checkerboard", "Difference", "Jacobian") * bool(MORE):
        panel.inspect.ui.viewBox.currentText = mode
        save(panel.inspect, mode)
    researcher.run(panel, panel.dataset, panel.dataset.ui.buildButton)
    for step in (panel.cases, panel.register, panel.dataset) * bool(MORE):
        save(step, step.title)
    researcher.set_recipe(panel, "swift", steps=300)
    researcher.run(panel, panel.train, panel.train.ui.trainButton)
    save(panel.train, "train", with_plot=True)
    researcher.run(panel, panel.compare, panel.compare.ui.compareButton)
    save(panel.compare, "compare", with_plot=True)
    user.close_module(widget)


if __name__ == "__main__":
    slice_views = [render.SliceView(name) for name in ("Red", "Yellow")]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CTDENOISE_MODELS"] = str(Path(folder, "models"))
        slicer.dicomDatabase = application.Database(Path(folder))
        for name in [each for each in sys.argv[1:] if each != "--all"] or ["reading", "training"]:
            globals()[name](slice_views, Path(folder))
            slicer.mrmlScene.Clear(0)
