import csv

import numpy as np
import pytest

from ctdenoise.io.markups import write_points
from ctdenoise.models.info import read_info
from ctdenoise.simulation.thorax import NODULES
from ctdenoise.studies import runs
from ctdenoise.studies.settings import study_settings
from ctdenoise.studies.statistics import estimate
from Testing.support.cohorts import write_aligned_cohort

HOSTILE = "=<script>$x_$</script>"
TINY = 'budget = "small"\nwidth = 0.1\nslices = 1\narchitectures = ["ld-cnn"]\n{}\n[training]\nsteps = 2\npatch = 32'


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_an_interval_is_over_patients_and_a_difference_is_paired():
    rows = [{"patient": patient, "psnr": value} for patient, value in zip("aabc", (29, 31, 32, 34), strict=True)]
    assert estimate(rows, "psnr")[:2] == pytest.approx((32, 4.303 * 2 / np.sqrt(3)), abs=0.001)
    difference = estimate(rows, "psnr", less=[{**row, "psnr": row["psnr"] + 0.5} for row in rows])
    assert (str(difference), difference.verdict) == ("-0.50 ± 0.00", "does not hold")
    assert estimate(rows[:2], "psnr").verdict == "undecided"


def test_the_defaults_are_the_papers():
    real, multi = (study_settings(name, {}) for name in ("real-noise", "multi-source"))
    assert (real.folds, real.i0, real.preset, real.recipe("red-cnn").patch, real.recipe("red-cnn").network) == (
        5,
        220_000,
        "paper",
        45,
        {},
    )
    assert (multi.recipe("mdftn").steps, len(multi.architectures), len(multi.lambdas)) == (80_000, 5, 7)


def test_real_noise_trains_on_other_patients_keeps_labels_as_text_and_resumes(cli, tmp_path, monkeypatch):
    write_points(np.array([NODULES[0].center]), tmp_path / "nodule.mrk.json")
    cohort = write_aligned_cohort(
        tmp_path, ["ge"] * 3, labels=[HOSTILE, "b", "c"], patient=["p", "q", "P"], nodules=["nodule.mrk.json", "", ""]
    )
    (tmp_path / "study.toml").write_text(TINY.format("folds = 2\nnodule_radius = 10"))
    trained_on, training_data = [], runs.training_data
    monkeypatch.setattr(
        runs,
        "training_data",
        lambda cases, *a, **k: trained_on.append({each.record.case for each in cases}) or training_data(cases, *a, **k),
    )
    command = ["study", "real-noise", cohort, "-o", out := tmp_path / "out", "--config", tmp_path / "study.toml"]
    result = cli(*command).result
    assert (result["trainings"], result["failures"]) == (6, {})
    assert sorted(map(sorted, trained_on)) == [[HOSTILE, "c"]] * 3 + [["b"]] * 3
    scores = [row for row in table(out / "scores.csv") if row["run"].startswith("ld-cnn, paired")]
    assert sorted(row["case"] for row in scores) == [f"'{HOSTILE}", "b", "c"]
    assert len({row["run"] for row in scores if row["patient"] == "p"}) == 1
    assert float(table(out / "nodules.csv")[1][f"'{HOSTILE}, nodule 1"].split()[0]) == pytest.approx(0.75, abs=0.05)
    page = (out / "report.html").read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page and tmp_path.name not in page
    assert cli(*command).code == 0
    assert (len(trained_on), (out / "report.html").read_text("utf-8")) == (6, page)
    (tmp_path / "study.toml").write_text(TINY.format("folds = 3"))
    assert "--overwrite" in cli(*command).err
    assert "3 folds need" in cli(*command, "--overwrite").err


def test_multi_source_has_every_table_and_never_trains_on_a_test_patient(cli, tmp_path):
    cohort = write_aligned_cohort(tmp_path, ["ge", "GE", HOSTILE, HOSTILE, HOSTILE])
    cohort.write_text(cohort.read_text() + "\nalone,,low0.nrrd,ge")
    (tmp_path / "study.toml").write_text(
        TINY.format('lambdas = [0, 0.001]\nunseen_doses = [0.1]\ntest_patients = ["c0", "c2"]')
    )
    out = tmp_path / "out"
    assert cli("study", "multi-source", cohort, "-o", out, "--config", tmp_path / "study.toml").result["failures"] == {}
    assert {row["case"] for row in table(out / "scores.csv")} == {"c0", "c2"}
    origins = [read_info(path).origin for path in out.glob("runs/*/model.safetensors")]
    assert len(origins) == 11 and all(origin.endswith(("1 patient", "2 patients")) for origin in origins)
    for name in (
        "comparison",
        "ablations",
        "unseen-source",
        "the-weight-of-the-ssim-loss",
        "red-cnn-with-and-without-the-dftm",
        "size",
    ):
        assert all(all(row.values()) for row in table(out / f"{name}.csv")), name
    page = (out / "report.html").read_text("utf-8")
    assert "<script" not in page and "a scan with no reference" in page
