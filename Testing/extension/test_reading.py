"""From a result on: comparing, measuring, exporting and saving."""

import csv

import numpy as np
import pytest
import qt
import slicer
import vtk

import ctdenoise
from ctdenoise.simulation.thorax import generate_thorax
from CTDenoiseSlicer import nodules
from CTDenoiseSlicer.sample_data import add_scan
from CTDenoiseSlicer.volumes import voxels_of
from Testing.extension.host import user
from Testing.support.dicom import read_headers, read_hounsfield
from Testing.support.pacs import receiver

MICHELSON = "Michelson contrast, mean of lines"


def denoise(panel, folder):
    user.load_dicom(folder)
    user.run(panel.denoise, panel.denoise.ui.applyButton)
    return panel.compare.result


@pytest.fixture
def result(panel, series):
    return denoise(panel, series)


def export(panel, destination, *answers):
    qt.QFileDialog.answers[:] = answers
    panel.export.ui.destinationBox.currentText = destination
    return user.run(panel.export, panel.export.ui.exportButton)


def layers():
    composites = [user.slice_logic(name).GetSliceCompositeNode() for name in ("Red", "Yellow")]
    return (
        composites[0].GetBackgroundVolumeID(),
        composites[0].GetForegroundVolumeID(),
        composites[1].GetBackgroundVolumeID(),
    )


def test_views_windows_strength_and_region(panel, result):
    ui = panel.compare.ui
    original, denoised, removed = (node.GetID() for node in (result.original, result.node, result.removed))
    assert layers() == (original, None, denoised)
    ui.viewBox.currentIndex, ui.fadeSlider.value = 1, 30
    assert layers() == (original, denoised, denoised)
    assert user.slice_logic().GetSliceCompositeNode().GetForegroundOpacity() == 0.3
    ui.viewBox.currentIndex = 2
    assert layers() == (denoised, None, removed)
    user.click(ui.softTissueButton)
    assert {node.GetDisplayNode().GetWindow() for node in (result.original, result.node)} == {400}

    result.node.GetDisplayNode().SetWindowLevel(900, -200)
    assert (result.original.GetDisplayNode().GetWindow(), result.original.GetDisplayNode().GetLevel()) == (900, -200)

    ui.strengthSlider.value = 0
    on_screen = round((user.slice_logic().GetSliceNode().GetSliceToRAS().GetElement(2, 3)) / 2.5)
    assert np.array_equal(voxels_of(result.node)[on_screen], voxels_of(result.original)[on_screen])
    ui.strengthSlider.value = 50
    user.idle()
    assert np.abs(voxels_of(result.node) - (voxels_of(result.original) - 0.5 * voxels_of(result.removed))).max() <= 0.5

    user.click(ui.regionButton)
    user.click_in_view((10 - 68 * 0.7, 20 - 52 * 0.8, 5))
    (mean, before), (_, after) = (
        (float(line.split()[2]), float(line.split()[-1])) for line in ui.regionLabel.text.splitlines()
    )
    assert (mean, before) == pytest.approx((45, 40), abs=6)
    assert after < 0.75 * before

    slicer.mrmlScene.RemoveNode(result.original)
    ui.strengthSlider.value = 80
    assert (ui.strengthSlider.enabled, result.strength) == (False, 0.5)


def test_contrast_is_right_under_a_parent_transform_and_follows_the_lines(panel, tmp_path):
    scan, turn = add_scan(generate_thorax(), "=chest"), vtk.vtkTransform()
    turn.Translate(40, -25, 100)
    turn.RotateZ(33)
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    transform.SetMatrixTransformToParent(turn.GetMatrix())
    scan.SetAndObserveTransformNodeID(transform.GetID())
    user.click(panel.contrast.ui.noduleButton)
    center = user.click_in_view(turn.TransformPoint(92, -30, 0))
    assert user.table_rows("Nodule contrast")[MICHELSON] == ["0.746"]
    panel.contrast.ui.lineCountBox.value = 5
    user.idle()
    assert len(nodules.line_nodes()) == 5

    nodules.line_nodes()[0].SetNthControlPointPositionWorld(1, turn.TransformPoint(400, -30, 0))
    user.idle()
    assert user.table_rows("Nodule contrast")["Line 1: Michelson"] == ["leaves the volume"]
    user.click(panel.contrast.ui.drawButton)
    user.click_in_view(turn.TransformPoint(84, -30, 0), turn.TransformPoint(100, -30, 0))
    qt.QFileDialog.answers.append(tmp_path / "table.csv")
    user.click(panel.contrast.ui.csvButton)
    rows = list(csv.reader((tmp_path / "table.csv").read_text("utf-8-sig").splitlines()))
    assert (rows[0], rows[-2]) == (["Measure", "'=chest"], ["Line 6: Michelson", "0.746"])

    center.SetNthControlPointPositionWorld(0, turn.TransformPoint(0, 150, 0))
    user.idle()
    assert user.table_rows("Nodule contrast")["Line 2: max - min HU"] == ["0.0"]
    user.click(panel.contrast.ui.clearButton)
    user.idle()
    assert not panel.contrast.ui.csvButton.enabled


def test_dragging_the_start_of_any_line_moves_the_nodule(panel):
    add_scan(generate_thorax(), "chest")
    user.click(panel.contrast.ui.noduleButton)
    center = user.click_in_view((60, 0, 0))
    nodules.line_nodes()[3].SetNthControlPointPositionWorld(0, (92, -30, 0))
    user.idle()
    assert tuple(center.GetNthControlPointPositionWorld(0)) == (92, -30, 0)
    assert np.allclose(nodules.placed_lines(nodules.line_nodes()).mean(axis=0), (92, -30, 0))


def test_the_next_scan_is_measured_without_the_last(panel, result, chest):
    panel.denoise.ui.inputSelector.setCurrentNode(add_scan(chest, "Next"))
    user.run(panel.denoise, panel.denoise.ui.applyButton)
    assert [node.GetName() for node in panel.contrast.ui.volumesBox.checkedNodes()] == ["Next", "Next denoised"]


def test_a_real_scan_goes_from_loading_to_a_nodules_contrast_and_a_dicom_series(panel, data, tmp_path):
    source = data / "test/philips/LIDC-0314"
    result = denoise(panel, source)
    x, y, _ = ctdenoise.read(source / "0001.dcm").geometry.to_points((184, 244, 0))
    panel.contrast.ui.lineLengthBox.value = 18
    user.click(panel.contrast.ui.noduleButton)
    user.click_in_view((-x, -y, -520))
    before, after = map(float, user.table_rows("Nodule contrast")["Nodule - lung HU"])
    assert before > 600
    assert after == pytest.approx(before, rel=0.02)
    assert slicer.util.getNode("vtkMRMLPlotChartNode*").GetNumberOfPlotSeriesNodes() == 2

    panel.compare.ui.strengthSlider.value = 60
    assert "Wrote" in export(panel, "DICOM folder", tmp_path)
    (folder,) = tmp_path.iterdir()
    assert np.array_equal(read_hounsfield(folder), voxels_of(result.node))
    header = read_headers(folder)[0]
    assert (header.StudyInstanceUID, header.ImageType[0]) == (read_headers(source)[0].StudyInstanceUID, "DERIVED")
    assert "strength 0.6" in header.SeriesDescription


def test_export_to_the_database_and_to_a_pacs(panel, result):
    export(panel, "Slicer's DICOM database")
    assert np.array_equal(ctdenoise.read(slicer.dicomDatabase.folder).voxels, voxels_of(result.node))
    ui = panel.export.ui
    with receiver(room=7) as (port, stored):
        ui.hostEdit.text, ui.portEdit.text, ui.calledEdit.text = "127.0.0.1", str(port), "ARCHIVE"
        assert export(panel, "PACS") == "Sent 5 images to ARCHIVE."
        assert "after 2 of 5" in export(panel, "PACS")
    assert stored[0].PatientID == "P-77"


def test_a_volume_that_is_not_its_dicom_series_gets_a_message_and_the_other_formats(panel, result, tmp_path):
    voxels_of(result.original)[2, 60, 60] += 5
    assert "voxel values" in export(panel, "DICOM folder", tmp_path / "out")
    for node in (result.original, result.node):
        node.SetOrigin(1, 2, 3)
    assert "in geometry" in export(panel, "DICOM folder", tmp_path / "out")
    result.original.RemoveAttribute("DICOM.instanceUIDs")
    assert "source of this volume is unknown" in export(panel, "DICOM folder", tmp_path / "out")
    assert not (tmp_path / "out").exists()
    export(panel, "NIfTI file", tmp_path / "volume")
    exported = ctdenoise.read(tmp_path / "volume.nii.gz")
    assert (exported.provenance.action, *exported.geometry.origin) == ("denoised", -1, -2, 3)


def test_tilted_slices_loaded_by_slicers_reader_keep_their_positions(panel, data, tmp_path):
    user.load_file(data / "dicom/uneven-spacing/0013.dcm")
    user.run(panel.denoise, panel.denoise.ui.applyButton)
    assert "Wrote" in export(panel, "DICOM folder", tmp_path)
    positions = [
        [each.ImagePositionPatient for each in read_headers(folder)]
        for folder in (next(tmp_path.iterdir()), data / "dicom/uneven-spacing")
    ]
    assert positions[0] == positions[1]


def test_settings_and_measurements_survive_the_scene(panel, result, tmp_path):
    panel.denoise.ui.deviceBox.currentText = "cpu"
    panel.compare.ui.strengthSlider.value = 40
    panel.contrast.ui.lineCountBox.value = 3
    user.click(panel.contrast.ui.noduleButton)
    user.click_in_view((-12, -39, 5))
    measured = user.table_rows("Nodule contrast")
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "scene.mrb"))
    slicer.mrmlScene.Clear(0)
    user.idle()
    assert (panel.contrast.ui.lineCountBox.value, panel.compare.result) == (8, None)
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "scene.mrb"))
    user.idle()
    assert (panel.denoise.ui.deviceBox.currentText, panel.denoise.ui.inputSelector.currentNode().GetName()) == (
        "cpu",
        "CT",
    )
    assert (panel.contrast.ui.lineCountBox.value, panel.compare.ui.strengthSlider.value) == (3, 40)
    assert user.table_rows("Nodule contrast") == measured
    panel.compare.ui.strengthSlider.value = 0
    user.idle()
    assert len(set(user.table_rows("Nodule contrast")[MICHELSON])) == 1
    assert "Wrote" in export(panel, "DICOM folder", tmp_path / "out")
