import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from ctdenoise.quality.sharpness import sharpness, sharpness_map, spatial_map, spectral_map, spectral_slope
from ctdenoise.quality.windows import Window

STEP = np.repeat([[64.0, 192.0]], 32, axis=0).repeat(16, axis=1)
GREY = Window(0, 255)


def test_the_slopes_of_a_step_a_blurred_step_and_a_point():
    point = np.zeros((32, 32))
    point[11, 20] = 255
    slopes = spectral_slope(np.array([STEP, gaussian_filter(STEP, 1, mode="nearest"), point]))
    assert slopes == pytest.approx([2.136, 3.687, 0], abs=0.002)
    assert spectral_map(STEP)[16, 16] == pytest.approx(0.399, abs=0.001)
    assert spectral_map(gaussian_filter(STEP, 1, mode="nearest"))[16, 16] == pytest.approx(0.0063, abs=0.0001)


def test_a_steps_variation_is_its_height():
    assert spatial_map(STEP)[8, [4, 15, 16, 28]] == pytest.approx([0, 128 / 255, 128 / 255, 0])
    assert sharpness(STEP, GREY) == pytest.approx(np.sqrt(0.399 * 128 / 255), abs=0.002)


def test_flat_or_dark_images_of_any_size_are_not_sharp():
    dark = np.random.default_rng(0).uniform(0, 16, (45, 71))
    assert sharpness_map(dark, GREY).shape == dark.shape
    assert sharpness(dark, GREY) == sharpness(np.full((9, 7), 99), GREY) == 0
