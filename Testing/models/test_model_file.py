import json
import shutil

import pytest
import safetensors.torch
import torch

from ctdenoise import InputError, load_model
from ctdenoise.models.catalog import find_model
from ctdenoise.models.model import save_model


def rewritten(path, **changes):
    model = load_model("default")
    metadata = json.loads(model.info.to_metadata()["ctdenoise"]) | changes
    safetensors.torch.save_file(model.network.state_dict(), path, {"ctdenoise": json.dumps(metadata)})


def test_a_saved_model_loads_the_same(tmp_path):
    model = load_model("default")
    save_model(model, tmp_path / "copy.safetensors")
    copy = load_model(tmp_path / "copy.safetensors")
    assert copy.info == model.info
    assert all(map(torch.equal, copy.network.parameters(), model.network.parameters()))


def test_the_bundled_model_is_small():
    assert find_model("default").stat().st_size < 5e6


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(b""), "not a model file"),
        (lambda path: path.write_bytes(find_model("default").read_bytes()[:-99]), "damaged"),
        (lambda path: torch.save({"weights": print}, path), "not a model file"),
        (lambda path: safetensors.torch.save_file({"a": torch.ones(1)}, path), "not a CTDenoise model"),
        (lambda path: rewritten(path, format_version=99), "newer"),
        (lambda path: rewritten(path, architecture="os:system"), "Unknown architecture"),
        (lambda path: rewritten(path, options={"widths": [8, 8, 8]}), "damaged"),
        (lambda path: rewritten(path, scaling={"offset": 0, "scale": 0}), "damaged"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, spoil, cause):
    spoil(tmp_path / "bad.safetensors")
    with pytest.raises(InputError, match=cause):
        load_model(tmp_path / "bad.safetensors")


def test_a_file_in_the_users_folder_is_offered_by_name(private_model_folder, cli):
    shutil.copy(find_model("default"), private_model_folder / "mine.safetensors")
    (private_model_folder / "broken.safetensors").touch()
    assert cli("models", "list").result["models"] == ["default", "mine"]
    assert load_model("mine").name == "mine"
