import json

import numpy as np
import pytest
from scipy.ndimage import shift

import ctdenoise
from ctdenoise import Geometry, InputError
from ctdenoise.datasets import layout
from ctdenoise.datasets.stored import StoredPairs, open_dataset
from ctdenoise.io.markups import write_boxes, write_points
from ctdenoise.quality.agreement import is_aligned, measure_agreement
from ctdenoise.quality.patches import Selection, covered_pixels
from ctdenoise.quality.tissues import Tissue
from ctdenoise.simulation.thorax import generate_thorax, low_dose_thorax
from Testing.support.cohorts import breathing_pair, write_aligned_cohort


def statuses(run):
    return [each["status"] for each in run.result["details"]]


def test_selection_keeps_noisy_aligned_patches_and_drops_shifted_offset_or_empty_ones():
    chest = generate_thorax(slices=1)
    normal, low = (low_dose_thorax(chest, noise_hu=noise, seed=noise).voxels for noise in (15, 150))

    def acceptance(image, **options):
        selection = Selection(**options)
        maps, _ = measure_agreement(normal, image, normal > -2000, pixel_mm=chest.pixel_mm, selection=selection)
        assert maps.tissue[0, 1, 10] == Tissue.AIR
        return maps.acceptance(maps.accepted(selection))

    aligned, moved = acceptance(low), shift(low, (0, 3, 3), order=0, mode="nearest")
    assert min(aligned["lung"], aligned["soft tissue"]) > 0.95
    assert acceptance(moved)["lung"] < 0.3
    assert acceptance(low + 40)["all"] == 0
    assert acceptance(low, ssim_range=1500)["all"] < 0.2
    assert is_aligned(normal, low, pixel_mm=chest.pixel_mm)
    assert not is_aligned(normal, np.roll(low, 1, axis=2), pixel_mm=chest.pixel_mm)


def test_a_dataset_resumes_and_bad_cases_stay_out_until_reviewed(cli, tmp_path):
    cohort = write_aligned_cohort(
        tmp_path,
        ["ge"] * 4,
        labels=["=good", "../swapped", "missing", "rejected"],
        review=["", "", "", "reject"],
        dlp_normal=["317.4"] * 4,
        dlp_low=["13.58"] * 4,
    )
    cohort.write_text(cohort.read_text().replace("normal1.nrrd,low1.nrrd", "low1.nrrd,normal1.nrrd"))
    (tmp_path / "low2.nrrd").rename(tmp_path / "aside")
    out = tmp_path / "out"
    run = cli("pairs", cohort, "-o", out)
    assert (run.code, run.result["cases"], run.result["dose_reduction"]) == (1, 1, 95.7)
    assert statuses(run) == ["built", "held back", "failed", "rejected"]
    assert "'=good" in (out / "summary.csv").read_text("utf-8-sig")
    assert not any(tmp_path.name.encode() in path.read_bytes() for path in out.rglob("*") if path.is_file())
    (case,) = open_dataset(out)
    assert np.array_equal(case.load(layout.NOISY), ctdenoise.read(tmp_path / "low0.nrrd").voxels)
    assert run.result["patches"] == case.load(layout.ACCEPTED).sum() > 0

    (tmp_path / "aside").rename(tmp_path / "low2.nrrd")
    cohort.write_text(cohort.read_text().replace("normal1.nrrd,ge,", "normal1.nrrd,ge,accept"))
    assert statuses(cli("pairs", cohort, "-o", out)) == ["up to date", "built", "built", "rejected"]
    (case.folder / layout.CLEAN).write_bytes(b"cut")
    assert statuses(cli("pairs", cohort, "-o", out))[:2] == ["built", "up to date"]
    assert "--overwrite" in cli("pairs", cohort, "-o", out, "--patch", 32).err
    assert cli("pairs", cohort, "-o", tmp_path, "--overwrite").code == 2


def test_both_warps_align_the_pair_and_honour_an_excluded_region(tmp_path):
    normal, low, (here, there) = breathing_pair()
    for name, scan in (("normal", normal), ("low", low)):
        ctdenoise.write(scan, tmp_path / f"{name}.nrrd")
    write_boxes([Geometry.from_parts(spacing=(200, 400, 400), origin=(130, 0, 0))], tmp_path / "roi.mrk.json")
    write_points(here[:1], tmp_path / "nodule.mrk.json")
    (tmp_path / "cohort.csv").write_text(
        "case,normal,low,exclude,nodules\na,normal.nrrd,low.nrrd,roi.mrk.json,nodule.mrk.json"
    )
    for warp, untouched, name, nodule in (("normal", low, layout.NOISY, there), ("low", normal, layout.CLEAN, here)):
        (result,) = ctdenoise.pairs(tmp_path / "cohort.csv", tmp_path / "out", patch=24, warp=warp, overwrite=True)
        assert (result.status, result.messages) == ("built", [])
        (case,) = open_dataset(tmp_path / "out")
        assert (case.record.noise, case.record.nodules[0]) == ("simulated", pytest.approx(nodule[0], abs=4))
        assert np.array_equal(case.load(name), untouched.voxels)
        columns = np.flatnonzero(covered_pixels(case.load(layout.ACCEPTED).any(axis=0), (128, 128), 24).any(axis=0))
        assert 60 < columns.max() < 79
        noisy, clean = StoredPairs([case], 32).draw(200, 32, np.random.default_rng(0))
        assert 30 < np.median(np.abs(noisy - clean)) < 45  # 34 for the 50 HU of noise alone.
        assert abs((noisy - clean).mean()) < 0.01


def test_synthetic_noise_matches_each_cases_own_or_the_given_photons(tmp_path):
    cohort = write_aligned_cohort(tmp_path, ["ge"])

    def noise(name, **settings):
        ctdenoise.pairs(cohort, tmp_path / name, **settings)
        (case,) = open_dataset(tmp_path / name)
        return (case.load(layout.NOISY) - case.load(layout.CLEAN))[:, 40:88, 40:88].std()

    assert noise("matched", noise="synthetic") == pytest.approx(noise("real"), rel=0.25)
    assert noise("few", noise="synthetic", i0=20_000) / noise("many", noise="synthetic", i0=80_000) == pytest.approx(
        2, rel=0.2
    )


def test_a_practice_pair_says_that_it_is_simulated_and_a_lone_scan_is_kept(cli, series, tmp_path):
    assert cli("practice", series, "-o", tmp_path / "pair", "--dose", 0.5).result["simulated"]
    assert ctdenoise.read(tmp_path / "pair/low.nrrd").is_simulated
    (tmp_path / "cohort.csv").write_text("case,normal,low\nclean,series,\nnoisy,,series")
    results = ctdenoise.pairs(tmp_path / "cohort.csv", tmp_path / "out")
    assert [(each.record.noise, each.record.patches > 0) for each in results] == [
        ("simulated", True),
        ("unpaired", False),
    ]


def test_squares_read_from_the_file_are_those_of_the_volume(dataset):
    case, places = open_dataset(dataset)[0], np.array([(0, 0, 0), (3, 108, 108), (2, 17, 60)])
    for (index, top, left), square in zip(places, case.read_squares(layout.NOISY, places, 20), strict=True):
        assert np.array_equal(square, case.load(layout.NOISY)[index, top : top + 20, left : left + 20])


def test_a_newer_or_foreign_dataset_is_refused(dataset, tmp_path):
    with pytest.raises(InputError, match="not a dataset"):
        open_dataset(tmp_path)
    (tmp_path / layout.INDEX).write_text(
        json.dumps(json.loads((dataset / layout.INDEX).read_text()) | {"format_version": 2})
    )
    with pytest.raises(InputError, match="newer"):
        open_dataset(tmp_path)
