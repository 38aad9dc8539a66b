import json
from types import SimpleNamespace

import pytest
from hypothesis import settings

import ctdenoise
from ctdenoise.cli.main import main
from ctdenoise.simulation.thorax import generate_thorax, low_dose_thorax
from Testing.benchmarks.common import DATA
from Testing.support.cohorts import write_aligned_cohort
from Testing.support.dicom import write_series

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def private_model_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("models")
    monkeypatch.setenv("CTDENOISE_MODELS", str(folder))
    return folder


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip(f"the real scans are not at {DATA}; set CTDENOISE_DATA")
    return DATA


@pytest.fixture(scope="session")
def clean_chest():
    return generate_thorax(size=128, slices=5)


@pytest.fixture(scope="session")
def chest(clean_chest):
    scan = low_dose_thorax(clean_chest, noise_hu=40)
    scan.voxels.flags.writeable = False
    return scan


@pytest.fixture
def series(tmp_path, chest):
    write_series(tmp_path / "series", chest.voxels)
    return tmp_path / "series"


@pytest.fixture
def cli(capsys):
    """Run the command line in this process, with --json."""

    def run(*arguments):
        code = main([*map(str, arguments), "--json"])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, result=json.loads(out) if out else None, err=err)

    return run


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """Two patients from each of two vendors. It must not be changed."""
    folder = tmp_path_factory.mktemp("cohort")
    ctdenoise.pairs(write_aligned_cohort(folder), folder / "dataset")
    return folder / "dataset"


@pytest.fixture(scope="session")
def vgg():
    """The real VGG-16, which is fetched once and then cached."""
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download("timm/vgg16.tv_in1k", "model.safetensors")
    except Exception as error:
        pytest.skip(f"Hugging Face cannot be reached: {error}")
    return "timm/vgg16.tv_in1k"
