"""Render the pictures of the user guides: python -m Testing.extension.screenshots [reading]."""

import sys
import tempfile
from pathlib import Path

import slicer

from Testing.benchmarks.common import DATA
from Testing.extension.host import application

application.start()

# These need the host's `qt` and module paths.
from CTDenoiseSlicer.volumes import ijk_to_ras  # noqa: E402
from Testing.extension.host import render, user  # noqa: E402

FOLDER = application.REPOSITORY / "Resources" / "Screenshots"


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
    user.click_in_view(at(268, 222))
    panel.contrast.ui.lineLengthBox.value = 18
    user.click(panel.contrast.ui.noduleButton)
    user.click_in_view(at(184, 244))
    render.save_window(widget, views, FOLDER / "reading.png", with_plot=True)
    user.click(panel.contrast.ui.clearButton)
    user.click(panel.compare.ui.softTissueButton)
    panel.compare.ui.viewBox.currentIndex = 2
    panel.export.ui.destinationBox.currentText = "PACS"
    render.save_window(widget, views, FOLDER / "removed.png")
    user.close_module(widget)


if __name__ == "__main__":
    slice_views = [render.SliceView(name) for name in ("Red", "Yellow")]
    with tempfile.TemporaryDirectory() as folder:
        slicer.dicomDatabase = application.Database(Path(folder))
        for name in sys.argv[1:] or ["reading"]:
            globals()[name](slice_views, Path(folder))
            slicer.mrmlScene.Clear(0)
