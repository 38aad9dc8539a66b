import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import ctdenoise
from Testing.support.dicom import read_hounsfield, write_series


def python(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, encoding="utf-8")


def test_denoise_prints_one_json_object_and_works_on_non_ascii_paths(tmp_path, chest):
    source, out = tmp_path / "患者 Müller", tmp_path / "résultat [1]"
    write_series(source, chest.voxels)
    done = python("-m", "ctdenoise", "denoise", source, "-o", out, "--json", "--device", "cpu")
    result = json.loads(done.stdout)
    assert (done.returncode, result["output"], result["model"], result["device"]) == (0, str(out), "default", "cpu")
    assert "left" in done.stderr
    assert np.array_equal(read_hounsfield(out), ctdenoise.denoise(source).voxels)


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--model", "nope"], "no model"), (["--series", "9"], "no series 9"), (["--source", "acme"], "no source")],
)
def test_bad_input_exits_with_2_and_writes_nothing(cli, series, tmp_path, options, cause):
    run = cli("denoise", series, "-o", tmp_path / "out", *options)
    assert (run.code, run.result) == (2, None)
    assert cause in run.err
    assert not (tmp_path / "out").exists()


def test_help_loads_no_heavy_library():
    code = "import sys, ctdenoise.cli.main as cli; cli.build_parser().format_help(); print(*sys.modules)"
    loaded = set(python("-c", code).stdout.split())
    assert "argparse" in loaded
    assert not loaded & {"numpy", "torch", "SimpleITK", "pydicom", "scipy"}


def test_the_demo_writes_a_picture_and_keeps_its_nodules(cli, tmp_path):
    result = cli("demo", "-o", tmp_path / "demo").result
    assert result["windows"]["lung"]["after"]["psnr"] > result["windows"]["lung"]["before"]["psnr"] + 6
    assert all(each["after_hu"] > 0.85 * each["true_contrast_hu"] for each in result["nodules"])
    assert Image.open(result["picture"]).width > 3 * 512


def test_a_simulated_scan_says_so_and_can_be_denoised(cli, series, tmp_path):
    pytest.importorskip("astra")
    assert cli("simulate", series, "-o", tmp_path / "low", "--dose", 0.25).code == 0
    assert "simulated dose 0.25" in ctdenoise.read(tmp_path / "low").frames[0].header.SeriesDescription
    assert cli("denoise", tmp_path / "low", "-o", tmp_path / "out.nii").code == 0


def test_a_missing_extra_says_how_to_get_it(cli, series, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "astra", None)
    run = cli("simulate", series, "-o", tmp_path / "low", "--dose", 0.25)
    assert (run.code, ".[train]" in run.err) == (2, True)
