from dataclasses import replace

import numpy as np
import pytest

import ctdenoise
from ctdenoise import InputError
from ctdenoise.hounsfield import require_hounsfield


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda hu: hu + 1024, "offset by 1024"),
        (lambda hu: np.maximum(hu + 1024, 0), "offset by 1024"),
        (lambda hu: hu - 1024, "offset by -1024"),
        (lambda hu: (hu.clip(-1000, 1000) + 1000) / 2000, "normalised"),
        (lambda hu: (hu - hu.mean()) / hu.std(), "normalised"),
        (lambda hu: (hu.clip(-160, 240) + 160) * 0.63, "no air"),
        (lambda hu: hu[:, 45:55, 60:75], "no air"),
    ],
)
def test_values_that_are_not_hu_are_refused_unless_vouched_for(chest, change, cause):
    scan = replace(chest, voxels=change(chest.voxels).astype(np.float32))
    with pytest.raises(InputError, match=f"{cause}.*--assume-hu"):
        ctdenoise.denoise(scan)
    assert ctdenoise.denoise(scan, assume_hu=True).voxels.shape == scan.voxels.shape


def test_nan_is_refused_even_when_vouched_for(chest):
    voxels = chest.voxels.astype(np.float32)
    voxels[3, 50, 50] = np.nan
    with pytest.raises(InputError, match="NaN"):
        require_hounsfield(replace(chest, voxels=voxels, assume_hu=True))


def test_a_noise_free_disc_in_constant_air_is_ct(chest):
    disc = np.where(np.hypot(*np.indices((64, 64)) - 32) < 20, 0, -1000)[None].astype(np.int16)
    assert np.abs(ctdenoise.denoise(replace(chest, voxels=disc)).voxels - disc).mean() < 1


def test_a_slice_of_every_real_scan_is_accepted(data):
    folders = [*data.glob("t*/*/*"), *data.glob("phantom/*")]
    assert {ctdenoise.read(min(folder.iterdir())).voxels.shape for folder in folders} == {(1, 512, 512)}
