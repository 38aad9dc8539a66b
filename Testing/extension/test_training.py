import json
import shlex
import subprocess
import sys

import numpy as np
import pytest
import qt
import slicer
import vtk

import ctdenoise
from ctdenoise.datasets import layout
from ctdenoise.datasets.cohort import read_cohort
from ctdenoise.datasets.stored import open_dataset
from ctdenoise.io.markups import read_boxes
from ctdenoise.models.catalog import find_model
from ctdenoise.models.info import read_info
from ctdenoise.simulation.thorax import generate_thorax, low_dose_thorax
from ctdenoise.training.files import read_history
from CTDenoiseSlicer import views
from CTDenoiseSlicer.sample_data import add_scan
from CTDenoiseSlicer.volumes import geometry_of, voxels_of, world_to_indices
from CTDenoiseTrainingSlicer import exclusions, fit_views
from Testing.extension import researcher
from Testing.extension.host import user
from Testing.extension.researcher import answer, run, type_cells
from Testing.support.cohorts import write_aligned_cohort
from Testing.support.dicom import write_series

TINY_STUDY = 'width = 0.1\nslices = 1\nfolds = 2\narchitectures = ["ld-cnn"]\n[training]\nsteps = 2\npatch = 32'


@pytest.fixture
def widgets():
    opened = [user.open_module("CTDenoiseTraining")]
    yield opened
    user.close_module(opened[0])


@pytest.fixture
def training(widgets):
    return widgets[0].panel


@pytest.fixture
def aligned(training, tmp_path):
    answer(training.cases.ui.openButton, write_aligned_cohort(tmp_path))
    return training


def shown_image(name):
    (producer := user.slice_logic(name).GetImageDataConnection().GetProducer()).Update()
    scalars = producer.GetOutputDataObject(0).GetPointData().GetScalars()
    return vtk.util.numpy_support.vtk_to_numpy(scalars)[:, :3].astype(int)


def shell_command(step):
    user.click(step.footer.copyButton)
    words = [sys.executable, "-m", *shlex.split(slicer.app.clipboard_text), "--json"]
    return json.loads(subprocess.run(words, cwd=step.project.cohort.parent, capture_output=True).stdout)


def test_low_dose_scans_alone_adapt_the_bundled_model(training, tmp_path):
    ctdenoise.write(low_dose_thorax(generate_thorax(size=384, slices=2), noise_hu=30), tmp_path / "low.nrrd")
    (tmp_path / "cohort.csv").write_text("case,normal,low\nonly,,low.nrrd")
    answer(training.cases.ui.openButton, tmp_path / "cohort.csv")
    run(training, training.dataset, training.dataset.ui.buildButton)
    training.show(training.train)
    ui = training.train.ui
    assert ("self-supervised" in ui.datasetBox.currentText, ui.startBox.currentText, ui.stepsBox.value) == (
        True,
        "default",
        1500,
    )
    ui.stepsBox.value = 3
    assert "'swift-adapted'" in run(training, training.train, ui.trainButton)
    assert read_info(find_model("swift-adapted")).origin == "adapted without pairs to 1 scan"


def test_from_two_scans_to_a_model_in_the_reading_module(training, tmp_path):
    steps = (training.register, training.inspect, training.dataset, training.train, training.compare, training.study)
    assert {step.ui.needsLabel.text for step in steps} == {"Add a case in step 1."}
    answer(training.cases.ui.newButton, tmp_path / "my étude")
    pairs = [slicer.app.samples["Simulated practice pair"]() for _ in range(2)]
    for normal, _, low, _ in pairs:
        researcher.add_volumes(training, normal, low)
    type_cells(training, 0, case="=first one", dlp_normal="317,4", dlp_low="13.58")
    assert researcher.read_cell(training, 0, "R %") == "95.7"
    assert shell_command(training.cases)["cases"][0]["case"] == "=first one"
    assert "step 2" in training.inspect.ui.needsLabel.text and "step 4" in training.train.ui.needsLabel.text

    assert run(training, training.register, training.register.ui.registerButton) == "Registered 2 of 2 cases."
    researcher.wait(training.inspect)
    check_the_transform(training.inspect.fit)
    check_the_views(training.inspect)
    inspect = training.inspect.ui
    inspect.normalPointsSelector.setCurrentNode(pairs[0][1])
    inspect.lowPointsSelector.setCurrentNode(pairs[0][3])
    assert float(inspect.landmarkLabel.text.split()[5]) < 1.5
    check_the_exclusion(training)

    assert "from 2 of 2 cases" in run(training, training.dataset, training.dataset.ui.buildButton)
    first, second = open_dataset(training.project.dataset())
    assert 0.3 < first.record.patches / second.record.patches < 0.7
    assert (first.record.noise, training.dataset.ui.pictureLabel.pixmap.width()) == ("simulated", 380)
    assert [each["status"] for each in shell_command(training.dataset)["details"]] == ["up to date"] * 2

    researcher.set_recipe(training, "mdftn")
    assert (training.train.ui.batchBox.value, training.train.ui.rateBox.value) == (16, 1e-4)
    researcher.set_recipe(training, "swift", steps=60, trainingPatch=40, batch=4)
    assert "on CPU" in run(training, training.train, training.train.ui.estimateButton)
    assert "'swift-real'" in run(training, training.train, training.train.ui.trainButton)
    assert (
        len(slicer.util.arrayFromTableColumn(slicer.util.getNode("Training curves data"), "validation, unknown")) == 6
    )

    run(training, training.compare, training.compare.ui.compareButton)
    table = slicer.util.getNode("Model comparison")
    scores = {table.GetCellText(row, 0): table.GetCellText(row, 2) for row in range(table.GetNumberOfRows())}
    assert list(scores) == ["Input", "default", "swift-real", "Reference"]
    assert float(scores["swift-real"].split()[0]) > float(scores["Input"].split()[0])
    assert user.slice_logic(views.RIGHT).GetBackgroundLayer().GetVolumeNode().GetName().endswith("swift-real")

    training.show(training.cases)
    answer(training.cases.ui.openButton, write_aligned_cohort(tmp_path, ["ge"] * 2))  # Smaller, so quicker.
    training.show(training.study)
    (tmp_path / "tiny.toml").write_text(TINY_STUDY)
    answer(training.study.ui.configButton, tmp_path / "tiny.toml")
    assert run(training, training.study, training.study.ui.studyButton) == "The report is ready."
    user.click(training.study.ui.reportButton)
    assert qt.opened_urls.pop().toLocalFile() == str(tmp_path / "cohort-work/studies/real-noise-small/report.html")

    reading = user.open_module("CTDenoise")
    reading.panel.denoise.ui.modelBox.currentText = "swift-real"
    assert "simulated noise from 1 patient" in reading.panel.denoise.ui.modelLabel.text
    user.close_module(reading)
    assert not slicer.app.errors_shown


def check_the_transform(fit):
    """Slicer's own use of the node must give the engine's volume, whose noise is that of the nearest voxel."""
    low, registered, inner = fit.nodes["low"], fit.nodes["after"], np.s_[8:32:4, 40:216, 40:216]
    points = geometry_of(registered).all_points(voxels_of(registered).shape)[inner].reshape(-1, 3) * (-1, -1, 1)
    low.SetAndObserveTransformNodeID(fit.nodes["transform"].GetID())
    nearest = np.rint(world_to_indices(low)(points)).astype(int)
    low.SetAndObserveTransformNodeID(None)
    difference = np.abs(voxels_of(low)[tuple(nearest.T[::-1])] - voxels_of(registered)[inner].ravel())
    assert np.median(difference) < 6  # The noise is 49 HU, so one voxel off would give several times that.


def check_the_views(step):
    def spreads(mode, measure):
        step.ui.viewBox.currentIndex = mode
        return [measure(shown_image(name)) for name in (views.LEFT, views.RIGHT)]

    before, after = spreads(fit_views.COLOURS, lambda image: np.mean(np.abs(image[:, 0] - image[:, 1]) > 80))
    assert before > 4 * after
    before, after = spreads(fit_views.DIFFERENCE, lambda image: np.mean(image[:, 0] > 170))
    assert before > 4 * after
    pictures = [spreads(mode, np.sum)[0] for mode in range(step.ui.viewBox.count)]
    assert len(set(pictures)) == len(pictures)
    flickered = {spreads(fit_views.FLICKER, np.sum)[1]}
    user.wait_until(lambda: flickered.add(shown_image(views.RIGHT).sum()) or len(flickered) == 2, seconds=5)
    step.ui.viewBox.currentIndex, step.ui.patchesBox.checked = fit_views.FADE, True
    assert f" {step.fit.report['accepted_patches']} patches" in step.ui.patchesLabel.text
    lenient, step.ui.thresholdSlider.value = shown_image(views.RIGHT), 99
    assert (shown_image(views.RIGHT) != lenient).any() and "--ssim=0.99" in step.panel.dataset.command()
    step.ui.thresholdSlider.value = 40
    user.click(step.ui.worstButton)
    assert views.view_center() == pytest.approx(step.fit.in_ras(step.fit.maps.worst(1)[0]), abs=0.01)


def check_the_exclusion(training):
    step, whole = training.inspect, training.inspect.ui.patchesLabel.text
    user.click(step.ui.excludeButton)
    (roi,) = exclusions.roi_nodes()
    roi.SetCenter(120, 0, 0)
    roi.SetSize(160, 400, 400)
    user.idle(0.5)
    (box,) = read_boxes(read_cohort(training.project.cohort)[0].exclude)
    assert [*box.origin, *box.spacing] == pytest.approx([-120, 0, 0, 160, 400, 400])
    cut = step.ui.patchesLabel.text
    user.run(step, step.ui.showButton)
    assert step.ui.patchesLabel.text == cut != whole
    assert exclusions.boxes()[0].affine == pytest.approx(box.affine)


def test_a_training_survives_slicer_and_can_be_stopped_and_resumed(aligned, widgets, private_model_folder):
    run(aligned, aligned.dataset, aligned.dataset.ui.buildButton)
    researcher.set_recipe(aligned, "ld-cnn", steps=600, batch=2, trainingPatch=24)
    aligned.show(aligned.train)
    aligned.train.ui.sourceList.item(0).setSelected(False)
    user.click(aligned.train.ui.trainButton)
    folder = aligned.project.folder / "trainings" / "ld-cnn-real"
    user.wait_until(lambda: read_history(folder))
    assert "Wait for" in aligned.dataset.ui.needsLabel.text
    slicer.mrmlScene.Clear(0)
    user.close_module(widgets.pop())
    widgets.append(user.open_module("CTDenoiseTraining"))
    again = widgets[0].panel
    again.show(again.train)
    user.wait_until(lambda: "Training on cpu" in again.train.tasks.ui.statusLabel.text)
    assert "resumed" in user.run(again.train, again.train.tasks.ui.cancelButton)
    assert read_history(folder)[-1]["step"] < 600 and not list(private_model_folder.iterdir())
    assert "'ld-cnn-real'" in user.run(again.train, again.train.ui.resumeButton)
    assert (read_history(folder)[-1]["step"], list(read_history(folder)[-1]["validation"])) == (600, ["siemens"])
    researcher.set_recipe(again, "swift", trainingPatch=44)
    assert "multiple of 8" in user.run(again.train, again.train.ui.trainButton)


def test_reviews_failures_and_cancel_leave_the_other_cases_alone(aligned, tmp_path):
    type_cells(aligned, 1, normal="low1.nrrd", low="normal1.nrrd")
    (tmp_path / "low2.nrrd").write_text("cut")
    aligned.show(aligned.register)
    user.click(aligned.register.ui.registerButton)
    user.idle()
    assert user.run(aligned.register, aligned.register.tasks.ui.cancelButton) == "Cancelled."
    said = user.run(aligned.register, aligned.register.ui.registerButton)
    assert "3 of 4" in said and "c1 (held back)" in said and "c2 (failed): Cannot read" in said
    researcher.wait(aligned.inspect)
    aligned.inspect.ui.reviewBox.currentText = "Reject"
    aligned.inspect.ui.caseBox.currentText = "c1"
    user.run(aligned.inspect, aligned.inspect.ui.showButton)
    assert "swapped" in aligned.inspect.ui.reportLabel.text
    aligned.inspect.ui.reviewBox.currentText = "Accept"
    aligned.inspect.ui.viewBox.currentIndex = fit_views.COLOURS
    run(aligned, aligned.dataset, aligned.dataset.ui.buildButton)
    assert [record.case for record in layout.read_index(aligned.project.dataset())["cases"]] == ["c1", "c3"]
    assert aligned.inspect.fit.nodes["normal"].GetDisplayNode().GetColorNodeID().endswith("Grey")
    slicer.mrmlScene.RemoveNode(aligned.inspect.fit.nodes["after"])
    aligned.show(aligned.inspect)
    assert not aligned.inspect.ui.controls.enabled


def test_the_users_own_cohort_file_is_kept_and_a_bad_edit_is_refused(training, tmp_path, chest):
    (path := tmp_path / "cohort.csv").write_bytes(found := "Étude\nCase;Normal;Low;Site\na;n;l;Köln\nb;n;;".encode())
    answer(training.cases.ui.openButton, path)
    for cells, cause in (({"case": "B"}, "twice"), ({"dlp_low": "much"}, "neither a number")):
        type_cells(training, 0, **cells)
        assert cause in slicer.app.errors_shown.pop()
    assert (path.read_bytes(), researcher.read_cell(training, 0, "case")) == (found, "a")
    write_series(tmp_path / "dicom", chest.voxels, Manufacturer="SIEMENS")
    answer(training.cases.ui.addFoldersButton, tmp_path / "dicom", tmp_path / "other")
    researcher.add_volumes(training, add_scan(chest, "Jane"), user.load_dicom(tmp_path / "dicom"))
    training.cases.ui.table.setCurrentCell(1, 0)
    user.click(training.cases.ui.removeButton)
    first, from_disk, loaded = read_cohort(path)
    assert (first.other, from_disk.normal, loaded.source) == ({"Site": "Köln"}, tmp_path / "dicom", "siemens")
    assert np.array_equal(ctdenoise.read(loaded.low).voxels, chest.voxels) and b"Jane" not in path.read_bytes()
    assert [each.read_bytes() for each in training.project.folder.glob("cohort as found*")] == [found]
    answer(training.cases.ui.openButton, tmp_path / "absent.csv")
    assert training.project.cohort == path and slicer.app.errors_shown.pop()


def test_a_new_cohort_never_replaces_a_file(aligned):
    before = aligned.project.cohort.read_bytes()
    answer(aligned.cases.ui.newButton, aligned.project.cohort.with_suffix(""))
    assert "already exists" in slicer.app.errors_shown.pop() and aligned.project.cohort.read_bytes() == before


def test_a_fit_is_shown_only_for_its_own_scans_and_tidying_the_scene_loses_nothing(aligned, widgets):
    aligned.register.ui.caseBox.currentText, aligned.register.ui.patchBox.value = "c0", 32
    run(aligned, aligned.register, aligned.register.ui.registerButton)
    researcher.wait(step := aligned.inspect)
    step.ui.reviewBox.currentText, step.ui.viewBox.currentIndex = "Accept", fit_views.SSIM
    widgets[0].exit()
    widgets[0].enter()
    assert {user.slice_logic(n).GetSliceCompositeNode().GetForegroundOpacity() for n in (views.LEFT, views.RIGHT)} == {
        0.35
    }
    user.click(step.ui.excludeButton)
    (clone := slicer.mrmlScene.AddNewNodeByClass("vtkMRMLScalarVolumeNode")).CopyContent(step.fit.nodes["normal"])
    user.run(step, step.ui.showButton)
    assert slicer.mrmlScene.IsNodePresent(clone)
    for node in slicer.util.getNodesByClass("vtkMRMLDisplayableNode"):
        slicer.mrmlScene.RemoveNode(node)
    slicer.mrmlScene.Clear(0)
    user.idle(0.5)
    assert aligned.project.case("c0").exclude.exists() and "--patch=32" in aligned.dataset.command()
    type_cells(aligned, 0, low="low1.nrrd")
    assert "Register it again" in run(aligned, step, step.ui.showButton)
    assert aligned.project.case("c0").review == ""


def test_a_mac_is_told_that_only_simulated_noise_is_missing(aligned, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    aligned.show(aligned.dataset)
    assert aligned.dataset.ui.buildButton.enabled
    aligned.dataset.ui.noiseBox.currentIndex = 1
    assert "macOS" in aligned.dataset.ui.needsLabel.text and not aligned.dataset.ui.buildButton.enabled


def test_the_self_test_passes():
    from CTDenoiseTraining import CTDenoiseTrainingTest

    assert CTDenoiseTrainingTest().run().wasSuccessful()
