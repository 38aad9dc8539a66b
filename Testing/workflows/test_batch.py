import csv
import shutil
import threading
import time

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

import ctdenoise
from ctdenoise.workflows.batch import running
from Testing.support.cohorts import write_aligned_cohort
from Testing.support.dicom import write_series


def counts(run):
    return run.code, run.result["done"], run.result["skipped"], run.result["failed"]


@pytest.fixture
def tree(tmp_path, chest):
    folder = tmp_path / "in"
    write_series(folder / "=a/ct", chest.voxels)
    write_series(folder / "=a/ct", chest.voxels[:2], name="b{}.dcm", SeriesInstanceUID="1.2.5", SeriesNumber=5)
    write_series(folder / "mr", chest.voxels[:1], Modality="MR", SeriesInstanceUID="1.2.6")
    ctdenoise.write(chest, folder / "b/é.nii.gz")
    (folder / "b/notes.txt").write_text("not a scan " * 20)
    return folder


def test_outputs_mirror_the_tree_and_a_bad_case_fails_alone(cli, tree, chest, tmp_path):
    broken = write_series(tree / "c", chest.voxels, SeriesInstanceUID="1.2.7")[-1]
    whole = broken.read_bytes()
    broken.write_bytes(whole[:300])
    out = tree / "out"
    assert counts(cli("batch", tree, "-o", out)) == (1, 3, 0, 1)
    assert np.array_equal(ctdenoise.read(out / "b/é.nii.gz").voxels, ctdenoise.denoise(chest).voxels)
    assert [len(ctdenoise.read(out / f"=a/ct/series-{n}").voxels) for n in (4, 5)] == [5, 2]
    rows = {row["case"]: row for row in csv.DictReader((out / "summary.csv").read_text("utf-8-sig").splitlines())}
    assert [rows[name]["status"] for name in ("'=a/ct/series-4", "c/series-4", "mr/series-4")] == [
        "done",
        "failed",
        "ignored",
    ]
    assert broken.name in rows["c/series-4"]["message"]

    broken.write_bytes(whole)
    next((out / "=a/ct/series-5").iterdir()).unlink()
    assert counts(cli("batch", tree, "-o", out)) == (0, 2, 2, 0)
    assert counts(cli("batch", tree, "-o", out, "--strength", 0.5)) == (1, 0, 0, 4)
    assert counts(cli("batch", tree, "-o", out, "--strength", 0.5, "--overwrite")) == (0, 4, 0, 0)
    assert (
        cli("batch", tree, "-o", tree, "--overwrite").code
        == cli("batch", tree / "mr", "-o", tmp_path / "none").code
        == 2
    )


def test_after_a_kill_only_the_case_in_hand_is_redone_and_the_model_loads_once(cli, tree, tmp_path, monkeypatch):
    denoise_to, written = running.denoise_to, []

    def die_after_the_second(*arguments, **options):
        written.append(denoise_to(*arguments, **options))
        if len(written) == 2:
            raise KeyboardInterrupt
        return written[-1]

    running._denoiser.cache_clear()
    monkeypatch.setattr(running, "denoise_to", die_after_the_second)
    assert cli("batch", tree, "-o", tmp_path / "out").code == 1
    assert counts(cli("batch", tree, "-o", tmp_path / "out")) == (0, 2, 1, 0)
    assert running._denoiser.cache_info().misses == 1


def test_a_series_over_two_folders_is_one_case_and_a_copy_is_another(cli, chest, tmp_path):
    paths = write_series(tmp_path / "in/study/1", chest.voxels)
    shutil.copytree(tmp_path / "in/study/1", tmp_path / "copies/a")
    shutil.copytree(tmp_path / "in/study/1", tmp_path / "copies/b")
    (tmp_path / "in/study/2").mkdir()
    for path in paths[3:]:
        path.rename(tmp_path / "in/study/2" / path.name)
    assert counts(cli("batch", tmp_path / "in", "-o", tmp_path / "out")) == (0, 1, 0, 0)
    assert len(ctdenoise.read(tmp_path / "out/study/series-4").voxels) == 5
    assert counts(cli("batch", tmp_path / "copies", "-o", tmp_path / "both")) == (0, 2, 0, 0)


def test_the_real_mixed_folder_gives_its_three_series(cli, data, tmp_path):
    assert counts(cli("batch", data / "dicom/mixed-folder", "-o", tmp_path / "out")) == (0, 3, 0, 0)


def test_a_cluster_that_loses_a_worker_gives_the_local_results(cli, chest, tmp_path):
    for number in range(16):
        ctdenoise.write(chest, tmp_path / f"in/{number}.nrrd")
    options = {"n_workers": 2, "threads_per_worker": 2, "resources": {"GPU": 1}, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster, set_as_default=False) as client:
        victim = psutil.Process(min(client.run(lambda: psutil.Process().pid).values()))

        def kill_in_mid_batch():
            deadline = time.monotonic() + 120
            while not list(tmp_path.glob("out/*.nrrd")) and time.monotonic() < deadline:
                time.sleep(0.005)
            victim.kill()

        threading.Thread(target=kill_in_mid_batch).start()
        run = cli("batch", tmp_path / "in", "-o", tmp_path / "out", "--scheduler", cluster.scheduler_address)
        assert not victim.is_running() or victim.status() == psutil.STATUS_ZOMBIE
        built = cli(
            "pairs",
            write_aligned_cohort(tmp_path, ["ge"] * 2),
            "-o",
            tmp_path / "set",
            "--scheduler",
            cluster.scheduler_address,
        )
    assert (run.code, run.result["done"] + run.result["skipped"], built.result["cases"]) == (0, 16, 2)
    expected = ctdenoise.denoise(chest).voxels
    assert all(np.abs(ctdenoise.read(path).voxels - expected).max() <= 1 for path in tmp_path.glob("out/*.nrrd"))
