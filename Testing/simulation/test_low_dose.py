import numpy as np
import pytest

import ctdenoise
from ctdenoise import Geometry, InputError, Scan
from ctdenoise.quality.noise import noise_sd, radial_noise_power, uniform_regions
from ctdenoise.simulation.kernel import KERNELS
from ctdenoise.simulation.shapes import soft_ellipse
from ctdenoise.simulation.texture import noise_texture

pytest.importorskip("astra")
CENTER = np.s_[:, 48:80, 48:80]


def water(half_axes=(50, 50), *, pixel=1.5, slices=6):
    shape = soft_ellipse(*np.indices((128, 128)), center=(63.5, 63.5), radii=half_axes, blur=0.5)
    voxels = np.repeat((1000 * shape - 1000)[None], slices, axis=0).astype(np.float32)
    return Scan(voxels, Geometry.from_parts(spacing=(pixel, pixel, 5)))


def added(scan, **settings):
    return ctdenoise.simulate(scan, **settings).voxels - scan.voxels


def test_noise_grows_as_one_over_the_root_of_the_photons():
    low, high = (added(water(), i0=i0)[CENTER].std() for i0 in (55_000, 220_000))
    assert low / high == pytest.approx(2, rel=0.05)


@pytest.mark.parametrize("dose", [0.5, 0.25, 0.1])
def test_the_scans_own_noise_is_allowed_for(dose):
    scan, rng = water(pixel=0.7), np.random.default_rng(0)
    scan.voxels[:] += [8 * noise_texture((128, 128), KERNELS["standard"], rng) for _ in scan.voxels]
    assert ctdenoise.simulate(scan, dose=dose).voxels[CENTER].std() == pytest.approx(8 / np.sqrt(dose), rel=0.1)


def test_the_full_dose_adds_nothing(chest):
    assert not added(chest, dose=1).any()


def test_electronic_noise_takes_over_in_a_large_body():
    ratios = [added(scan, dose=0.03).std() / added(scan, dose=0.5).std() for scan in (water(), water(pixel=3.6))]
    assert ratios[0] == pytest.approx(np.sqrt(1 / 0.03 - 1), rel=0.05)
    assert ratios[1] > 1.2 * ratios[0]


def test_mean_hu_is_unchanged_even_when_photons_are_few():
    noise = added(water(pixel=3, slices=12), i0=5000)[:, 34:94, 34:94]
    assert noise.std() > 50
    assert abs(noise.mean()) < 1


@pytest.mark.parametrize(("half_axes", "along"), [((25, 58), 2), ((58, 25), 1)])
def test_streaks_follow_the_long_axis(half_axes, along):
    noise = added(water(half_axes, pixel=2.5), dose=0.25)[CENTER]
    assert np.diff(noise, axis=along).std() < 0.7 * np.diff(noise, axis=3 - along).std()


@pytest.mark.parametrize("name", KERNELS)
def test_each_kernel_leaves_its_spectrum(name):
    frequency, power = radial_noise_power(added(water(slices=12), i0=1e5, kernel=name)[CENTER])
    wanted = KERNELS[name].noise_power(frequency)
    assert np.average(frequency, weights=power) == pytest.approx(np.average(frequency, weights=wanted), abs=0.025)


def test_the_seed_decides_the_noise_and_padding_gets_none(chest):
    first, again, other = (added(chest, dose=0.25, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert not first[chest.voxels == -2048].any()


@pytest.mark.parametrize("settings", [{}, {"dose": 25}, {"dose": 0}, {"i0": -1}, {"dose": 0.5, "kernel": "B31f"}])
def test_impossible_settings_are_refused(chest, settings):
    with pytest.raises(InputError):
        ctdenoise.simulate(chest, **settings)


def test_a_quarter_dose_doubles_real_noise(data):
    scan = ctdenoise.read(data / "phantom/ge-uniform/0010.dcm")
    regions = uniform_regions(scan.voxels[0], count=20)
    images = scan.voxels[0], ctdenoise.simulate(scan, dose=0.25).voxels[0]
    before, after = (noise_sd(np.stack([image[region] for region in regions])) for image in images)
    assert after / before == pytest.approx(2, rel=0.12)
