import numpy as np
import pytest

import ctdenoise
from ctdenoise.padding import fill_padding, find_padding

OUTSIDE = np.hypot(*np.indices((96, 96)) - 47.5) > 48


@pytest.mark.parametrize("value", [-3024, -2048, -1024, 0])
def test_padding_is_found_whatever_its_value(value):
    image = np.where(OUTSIDE, value, np.random.default_rng(0).normal(40, 9, OUTSIDE.shape))
    assert np.array_equal(find_padding(image), OUTSIDE)
    assert fill_padding(image, OUTSIDE)[OUTSIDE].mean() == pytest.approx(40, abs=1)


def test_air_clipped_to_the_padding_value_is_not_padding():
    air = np.random.default_rng(0).normal(-1000, 40, OUTSIDE.shape).clip(min=-1024)
    padding = find_padding(np.where(OUTSIDE, -1024, air))
    assert padding[OUTSIDE].all()
    assert padding[~OUTSIDE].mean() < 0.02


def test_a_slice_with_noise_up_to_its_corners_has_none():
    assert not find_padding(np.random.default_rng(0).normal(-1000, 20, (64, 64)).round()).any()


@pytest.mark.parametrize(("name", "value"), [("test/ge/LIDC-0001", -2048), ("train/siemens/TCGA-DE-A4MA", -1024)])
def test_real_padding_with_a_wrong_or_missing_tag_is_found(data, name, value):
    image = ctdenoise.read(data / name / "0005.dcm").voxels[0]
    padding = find_padding(image)
    assert set(image[padding]) == {value}
    assert padding[np.hypot(*np.indices(image.shape) - 255.5) > 259].all()
