import os
import shutil
import signal
import stat
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
import qt
import slicer

import ctdenoise
from ctdenoise.models.catalog import find_model
from ctdenoise.provenance import denoised_by
from CTDenoiseSlicer import views
from CTDenoiseSlicer.sample_data import add_scan
from CTDenoiseSlicer.volumes import ijk_to_ras, voxels_of
from Testing.benchmarks.common import run_command
from Testing.extension.host import user


def apply(panel):
    return user.run(panel.denoise, panel.denoise.ui.applyButton)


def volume_count():
    return slicer.mrmlScene.GetNumberOfNodesByClass("vtkMRMLScalarVolumeNode")


def test_apply_gives_what_the_command_line_gives_with_the_inputs_setting(panel, series, tmp_path):
    assert not panel.denoise.ui.applyButton.enabled
    scan = user.load_dicom(series)
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    scan.SetAndObserveTransformNodeID(transform.GetID())
    scan.GetDisplayNode().SetWindowLevel(321, 45)
    assert "Denoised on CPU" in apply(panel)
    result, hierarchy = panel.compare.result.node, slicer.mrmlScene.GetSubjectHierarchyNode()
    run_command("denoise", series, "-o", tmp_path / "out.nrrd")
    assert np.abs(voxels_of(result) - ctdenoise.read(tmp_path / "out.nrrd").voxels).max() <= 1
    assert np.array_equal(ijk_to_ras(result), ijk_to_ras(scan))
    assert result.GetParentTransformNode() is transform
    assert (result.GetDisplayNode().GetWindow(), result.GetDisplayNode().GetLevel()) == (321, 45)
    assert len({hierarchy.GetItemParent(hierarchy.GetItemByDataNode(node)) for node in (scan, result)}) == 1
    assert panel.denoise.ui.inputSelector.currentNode() is scan
    panel.denoise.ui.inputSelector.setCurrentNode(result)
    assert "already denoised" in apply(panel)


def test_a_model_file_is_described_and_used(panel, chest, tmp_path):
    add_scan(replace(chest, voxels=chest.voxels.astype(np.float64)), "CT")
    qt.QFileDialog.answers.append(shutil.copy(find_model("default"), tmp_path / "mein Modell é.safetensors"))
    user.click(panel.denoise.ui.modelFileButton)
    assert "swift" in panel.denoise.ui.modelLabel.text
    apply(panel)
    assert panel.compare.result.node.GetAttribute("CTDenoise.Model") == "mein Modell é"


def test_refused_input_shows_the_engines_reason(panel, chest):
    add_scan(replace(chest, voxels=chest.voxels + 1024), "offset")
    assert "offset by 1024" in apply(panel)
    assert "offset by 1024" in slicer.app.errors_shown[0]
    assert volume_count() == 1


def test_a_denoised_file_is_known_after_slicer_loads_it(panel, chest, tmp_path):
    user.load_file(
        ctdenoise.write(replace(chest, provenance=denoised_by("default", "ab" * 32, 1)), tmp_path / "a.nii.gz")
    )
    assert "already denoised" in apply(panel)


@pytest.mark.parametrize("interruption", ["cancel", "delete", "close", "crash"])
def test_an_interrupted_run_leaves_nothing_behind(panel, chest, interruption):
    scan, tasks = add_scan(replace(chest, voxels=np.tile(chest.voxels, (600, 1, 1))), "long"), panel.denoise.tasks
    user.click(panel.denoise.ui.applyButton)
    user.wait_until(lambda: "Denoising" in tasks.ui.statusLabel.text and "left" in tasks.ui.statusLabel.text)
    (scratch,) = Path(tempfile.gettempdir()).glob("ctdenoise-*")
    assert os.name == "nt" or stat.S_IMODE(scratch.stat().st_mode) == 0o700
    child = int((scratch / "pid").read_text())
    {
        "cancel": lambda: user.click(tasks.ui.cancelButton),
        "delete": lambda: slicer.mrmlScene.RemoveNode(scan),
        "close": lambda: slicer.mrmlScene.Clear(0),
        "crash": lambda: os.kill(child, signal.SIGTERM),
    }[interruption]()
    user.wait_until(lambda: not tasks.busy, seconds=10)
    assert ("crashed" if interruption == "crash" else "Cancelled") in tasks.ui.statusLabel.text
    assert not psutil.pid_exists(child)
    assert volume_count() == (interruption in ("cancel", "crash"))


def test_the_slice_on_screen_shows_first_and_the_preview_goes_when_all_are_done(panel, chest):
    scan = add_scan(replace(chest, voxels=np.tile(chest.voxels, (200, 1, 1))), "long")
    views.jump_to((ijk_to_ras(scan) @ [64, 64, 800, 1])[:3])
    user.click(panel.denoise.ui.applyButton)
    user.wait_until(lambda: volume_count() == 2)
    preview = user.slice_logic(views.RIGHT).GetBackgroundLayer().GetVolumeNode()
    shown = voxels_of(preview).copy()
    assert (preview.GetName(), preview.GetSaveWithScene(), shown[0].max()) == ("long being denoised", False, -2048)
    user.wait_until(lambda: not panel.denoise.tasks.busy)
    assert np.abs(shown[800] - voxels_of(panel.compare.result.node)[800]).max() <= 1
    assert volume_count() == 3


def test_cancelling_brings_back_the_views_that_the_preview_took(panel, chest):
    scan = add_scan(replace(chest, voxels=np.tile(chest.voxels, (600, 1, 1))), "long")
    right = user.slice_logic(views.RIGHT).GetSliceCompositeNode()
    right.SetBackgroundVolumeID(scan.GetID())
    user.click(panel.denoise.ui.applyButton)
    user.wait_until(lambda: right.GetBackgroundVolumeID() != scan.GetID())
    user.click(panel.denoise.tasks.ui.cancelButton)
    user.wait_until(lambda: not panel.denoise.tasks.busy)
    assert right.GetBackgroundVolumeID() == scan.GetID()


def test_the_self_test_passes():
    from CTDenoise import CTDenoiseTest

    CTDenoiseTest().runTest()
    assert volume_count() == 3


def test_sample_data_is_generated(panel):
    assert voxels_of(slicer.app.samples["Generated low-dose chest"]()).shape == (25, 512, 512)


def test_an_old_slicer_gets_a_message(monkeypatch):
    monkeypatch.setattr(slicer.app, "minorVersion", 8)
    widget = user.open_module("CTDenoise")
    assert widget.panel is None
    assert "needs 3D Slicer 5.12" in widget.parent.children()[-1].text


def test_the_host_refuses_what_pythonqt_refuses(panel):
    button = panel.denoise.ui.applyButton
    for misuse in (
        lambda: button.text(),
        lambda: setattr(button, "mine", 1),
        lambda: button.connect("clickd()", print),
        lambda: qt.QLabel(text="keyword"),
        lambda: button.Shape.Box,
    ):
        with pytest.raises((AttributeError, TypeError)):
            misuse()
