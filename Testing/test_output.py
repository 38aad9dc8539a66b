from dataclasses import replace
from pathlib import Path

import pytest

import ctdenoise
from ctdenoise import InputError


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("target", [".", "..", "../series/../series"])
def test_the_input_is_never_overwritten(series, target):
    with pytest.raises(InputError, match="never overwritten"):
        ctdenoise.write(series, series / target, overwrite=True)


@pytest.mark.parametrize("name", ["out", "out.nrrd"])
def test_an_existing_output_needs_overwrite(tmp_path, chest, name):
    ctdenoise.write(chest, tmp_path / name)
    with pytest.raises(InputError, match="--overwrite"):
        ctdenoise.write(chest, tmp_path / name)
    ctdenoise.write(replace(chest, voxels=chest.voxels[:2]), tmp_path / name, overwrite=True)
    assert len(ctdenoise.read(tmp_path / name).voxels) == 2


def test_overwriting_a_folder_keeps_the_users_other_files(tmp_path, chest):
    (tmp_path / "thesis.txt").write_text("years of work")
    ctdenoise.write(chest, tmp_path, overwrite=True)
    assert (tmp_path / "thesis.txt").read_text() == "years of work"


@pytest.mark.parametrize("existing", [False, True])
def test_an_interrupted_write_changes_nothing(tmp_path, chest, existing):
    def interrupt(stage, done, total):
        if done == 3:
            raise KeyboardInterrupt

    if existing:
        ctdenoise.write(chest, tmp_path / "out")
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        ctdenoise.write(chest, tmp_path / "out", overwrite=True, progress=interrupt)
    assert contents(tmp_path) == before
    assert (tmp_path / "out").exists() == existing


def test_a_locked_file_leaves_the_old_series_whole(tmp_path, chest, monkeypatch):
    ctdenoise.write(chest, tmp_path)
    before, rename = contents(tmp_path), Path.rename

    def refuse_one(source, target):
        if source == tmp_path / "ctdenoise-00003.dcm":
            raise PermissionError
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", refuse_one)
    with pytest.raises(PermissionError):
        ctdenoise.write(chest, tmp_path, overwrite=True)
    assert contents(tmp_path) == before
