import json
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

import ctdenoise
from ctdenoise import Geometry, InputError
from ctdenoise.io.landmarks import read_landmarks
from ctdenoise.io.markups import write_points
from ctdenoise.quality.patches import Selection
from ctdenoise.registration import checks, transforms
from ctdenoise.registration.elastix import find_transform
from ctdenoise.registration.parameters import preset_files
from ctdenoise.registration.result import assess
from Testing.support.cohorts import breathing_pair, distances
from Testing.support.dicom import write_series


@pytest.fixture(scope="module")
def pair():
    return breathing_pair()


def quick_files(folder, preset):
    files = []
    for path in preset_files(preset):
        lines = [
            line
            for line in path.read_text().splitlines()
            if "Iterations" not in line and "Schedule" not in line and "Resolutions" not in line
        ]
        files.append(folder / path.name)
        files[-1].write_text(
            "\r\n".join(["\ufeff(MaximumNumberOfIterations 60)", "(NumberOfResolutions 2)", *lines]), "utf-8"
        )
    return files


def test_other_axes_spacing_and_field_of_view_give_a_transform_that_reproduces_the_scan(pair, cli, tmp_path):
    normal, low, points = pair
    turned = sitk.DICOMOrient(sitk.BinShrink(ctdenoise.to_image(low), (1, 1, 2))[4:, :-6, :], "SAR")
    sitk.WriteImage(turned, tmp_path / "low é.nii")
    sitk.WriteImage(sitk.DICOMOrient(ctdenoise.to_image(normal), "PRI"), tmp_path / "normal.mha")
    for name, own in zip("ab", points, strict=True):
        write_points(own, tmp_path / f"{name}.mrk.json")
    out = tmp_path / "résultat"
    run = cli(
        "register",
        tmp_path / "normal.mha",
        tmp_path / "low é.nii",
        "-o",
        out,
        "--landmarks",
        tmp_path / "a.mrk.json",
        tmp_path / "b.mrk.json",
    )
    assert run.result["landmark_error_before_mm"] > 100
    # Of 5 mm slices, and the generated chest shows its height only by its vessels.
    assert run.result["landmark_error_mm"] < 5 / 2
    assert (run.result["folded_fraction"], run.result["problems"]) == (0, [])
    assert run.result["accepted_fraction"] > 0.8
    registered, valid = (sitk.ReadImage(out / name) for name in ("registered.nrrd", "valid.nrrd"))
    again = sitk.Resample(
        turned,
        sitk.ReadImage(tmp_path / "normal.mha"),
        sitk.ReadTransform(out / "transform.h5"),
        sitk.sitkNearestNeighbor,
        -1000,
    )
    assert registered.GetDirection() == pytest.approx(again.GetDirection())
    first, second, inside = (sitk.GetArrayFromImage(each).astype(float) for each in (registered, again, valid))
    assert np.median(np.abs(first - second)[inside > 0]) < 6
    assert (out / "sheet.png").stat().st_size > 10_000
    assert (
        cli("evaluate", out / "registered.nrrd", "--reference", tmp_path / "normal.mha", "--accepted", out).result[
            "rmse"
        ]
        < 90  # The noise alone gives about 35, and thick slices blur the vessels.
    )


def test_the_papers_stages_as_the_users_own_files_are_repeatable(pair, tmp_path):
    normal, low, (here, there) = pair
    files = quick_files(tmp_path, "paper")
    first, second = (
        transforms.map_points(find_transform(normal, low, preset="default", parameter_files=files), here)
        for _ in range(2)
    )
    assert distances(first, there).mean() < 2.5
    assert distances(first, second).max() < 1e-3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('(Transform "SplineKernelTransform")', "cannot hold"),
        ('(Transform "EulerTransform")\n(Spacing 1,5)', "line 2"),
        ("(Metric 1)", "no Transform"),
        (
            '(Transform "EulerTransform")\n(Metric "Nope")\n(Optimizer "StandardGradientDescent")',
            "Elastix failed.*Nope",
        ),
    ],
)
def test_a_bad_parameter_file_is_refused_with_the_cause(pair, tmp_path, text, cause):
    (tmp_path / "stage.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        ctdenoise.register(*pair[:2], parameter_files=[tmp_path / "stage.txt"])


def test_a_real_lung_lands_within_the_target(data):
    names = [data / "registration" / name for name in ("baseline", "followup")]
    report = ctdenoise.register(
        *(f"{name}.mha" for name in names), landmarks=[f"{name}_landmarks51.txt" for name in names]
    ).report
    assert report["landmark_error_mm"] <= 1.45
    assert (report["folded_fraction"], report["problems"]) == (0, [])
    json.dumps(report, allow_nan=False)


def test_two_real_patients_are_called_out_without_their_ids(data):
    first, second = (ctdenoise.read(data / "train" / name) for name in ("ge/LIDC-0002", "ge/RIDER-0117"))
    report = ctdenoise.register(replace(first, frames=()), replace(second, frames=())).report
    assert any("different patients" in problem for problem in report["problems"])


def test_a_misfit_a_fold_and_a_small_overlap_are_called_out(pair):
    normal, low, _ = pair

    def problems(transform):
        return " ".join(assess(normal, low, transform, selection=Selection()).report["problems"])

    assert "registration failed" in problems(transforms.translation((20, 10, 120)))
    assert "folds" in problems(sitk.AffineTransform([-1, 0, 0, 0, 1, 0, 0, 0, 1], [6, -4, 120]))
    assert "share only" in problems(transforms.translation((0, 0, 172)))


def test_swapped_scans_and_differing_tags_are_called_out(pair, tmp_path):
    write_series(tmp_path / "a", pair[0].voxels[:4], ConvolutionKernel="B30f", KVP=120)
    write_series(
        tmp_path / "b",
        pair[1].voxels[4:8],
        ConvolutionKernel="B70f",
        KVP="120.0",
        PatientID="other",
        ContrastBolusAgent="iodine",
    )
    normal, low = (ctdenoise.read(tmp_path / name) for name in "ab")
    assert checks.pairing_problems(normal, low) == ["The scans have different patient IDs."]
    assert "swapped" in checks.pairing_problems(low, normal)[1]
    assert checks.differences(normal, low, lung_volume_ratio=1.05) == [
        "The kernel differs: B30f against B70f.",
        "Only one of the scans names a contrast agent.",
    ]


@pytest.mark.parametrize(
    "text", ["point\n2\n2 4 6\n0 0 2", "\ufeffINDEX\r\n2\r\n\r\n1\t2\t3\r\n0 0 1\r\n", "# mm\n2, 4, 6\n0;0;2e0"]
)
def test_landmark_files_in_any_spelling(tmp_path, text):
    (tmp_path / "points.txt").write_text(text, "utf-8")
    assert read_landmarks(tmp_path / "points.txt", Geometry.from_parts(spacing=2)).tolist() == [[2, 4, 6], [0, 0, 2]]


@pytest.mark.parametrize(
    ("text", "cause"), [("point\n3\n1 2 3", "promises 3"), ("1,5 2,5 3,5", "line 1"), ("1\n1 2 3", "'point'")]
)
def test_an_unclear_landmark_file_is_refused(tmp_path, text, cause):
    (tmp_path / "points.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_landmarks(tmp_path / "points.txt", Geometry(np.eye(4)))
