import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import ctdenoise
from ctdenoise import Geometry, Scan
from ctdenoise.io.tables import write_csv
from Testing.support.dicom import write_series

CENTER = (-12.0, 7.0, -30.0)


def ball(*, direction=None, spacing=(0.7, 0.7, 2), noise=0, contrast=880):
    shape, direction = np.array([110, 110, 15]), np.eye(3) if direction is None else direction
    geometry = Geometry.from_parts(
        spacing=spacing, origin=CENTER - direction @ (shape // 2 * spacing), direction=direction
    )
    points = geometry.to_points(np.indices(shape).T)
    voxels = -850 + contrast * (np.linalg.norm(points - CENTER, axis=-1) < 5)
    return Scan(
        (voxels + np.random.default_rng(0).normal(0, noise, voxels.shape)).astype(np.float32), geometry, assume_hu=True
    )


@given(seed=st.integers(0, 10**6))
def test_a_30_hu_ball_in_lung_gives_0746_in_any_geometry(seed):
    scan = ball(direction=Rotation.random(random_state=seed).as_matrix(), spacing=(0.8, 0.8, 1 + seed % 3))
    result = ctdenoise.contrast(scan, center=CENTER)
    assert (result.michelson, result.region_michelson) == pytest.approx((0.746, 0.746), abs=0.001)
    assert (result.hu_difference, result.lung_michelson) == pytest.approx((880, 0), abs=0.01)


def test_noise_inflates_michelson_but_not_the_region_means():
    result = ctdenoise.contrast(ball(noise=80), center=CENTER)
    assert result.michelson > 0.82
    assert result.lung_michelson > 0.5
    assert result.region_michelson == pytest.approx(0.746, abs=0.02)
    assert result.contrast_to_noise == pytest.approx(880 / 80, rel=0.12)


def test_a_line_that_leaves_the_volume_is_flagged_and_left_out():
    scan = ball()
    result = ctdenoise.contrast(Scan(scan.voxels[:, :, :58], scan.geometry, assume_hu=True), center=CENTER, lines=4)
    assert [line.leaves_volume for line in result.lines] == [True, False, False, False]
    assert result.michelson == pytest.approx(0.746, abs=0.001)


def test_uneven_slices_are_measured_where_they_lie(tmp_path):
    voxels = np.full((5, 64, 64), -850)
    voxels[3, 28:36, 28:36] = 30
    write_series(tmp_path, voxels, positions=[(0, 0, z) for z in (0, 1, 2, 3, 20)])
    assert ctdenoise.contrast(tmp_path, center=(22, 25, 3), assume_hu=True).michelson == pytest.approx(0.746, abs=0.001)


@pytest.mark.parametrize(("system", "signs"), [("LPS", (1, 1, 1)), ("RAS", (-1, -1, 1))])
def test_the_command_takes_a_centre_or_slicers_lines(cli, tmp_path, system, signs):
    path = ctdenoise.write(ball(), tmp_path / "ball.nrrd")
    ends = [{"position": (np.add(CENTER, (x, 0, 0)) * signs).tolist()} for x in (-9, 9)]
    markups = {"markups": [{"type": "Line", "coordinateSystem": system, "controlPoints": ends}]}
    (tmp_path / "line.mrk.json").write_text(json.dumps(markups), encoding="utf-8-sig")
    for options, count in (
        (["--center", "-12,7,-30", "--lines", 6], 6),
        (["--markups", tmp_path / "line.mrk.json"], 1),
    ):
        result = cli("contrast", path, *options).result
        assert (round(result["michelson"], 3), round(result["region_michelson"], 3), len(result["lines"])) == (
            0.746,
            0.746,
            count,
        )
    assert "outside the scan" in cli("contrast", path, "--center", "500,0,0").err


def test_labels_stay_text_in_a_spreadsheet(tmp_path):
    write_csv([["=1+1", "@x", -5.5, "plain"]], tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text("utf-8-sig") == "'=1+1,'@x,-5.5,plain\n"
