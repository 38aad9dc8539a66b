import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from ctdenoise import Geometry, Scan
from ctdenoise.deformation import Deformation
from ctdenoise.simulation.breathing import Breath
from ctdenoise.simulation.kernel import KERNELS
from ctdenoise.simulation.texture import noise_texture
from ctdenoise.warping import warp
from Testing.support.cohorts import distances


def oblique_grid(seed, shape=(12, 20, 24)):
    rng = np.random.default_rng(seed)
    direction = Rotation.random(random_state=seed).as_matrix() * rng.choice([-1, 1], 3)
    geometry = Geometry.from_parts(
        spacing=rng.uniform(0.6, 4, 3), origin=rng.uniform(-900, 900, 3), direction=direction
    )
    return Scan(np.zeros(shape, np.float32), geometry)


@given(st.integers(0, 999))
def test_the_inverse_leads_back_on_any_grid(seed):
    scan = oblique_grid(seed)
    breath = Breath(scan, seed)
    breath.table_shift *= 0
    back = Deformation.of(breath, scan).inverse(scan)
    indices = scan.geometry.to_indices(back.points)
    inside = ((indices > 0) & (indices < np.array(scan.voxels.shape[::-1]) - 1)).all(axis=-1)
    errors = distances(breath(back.points), back.grid.all_points(inside.shape))
    assert errors[inside].max(initial=0) < 0.05


@given(st.integers(0, 999), st.sampled_from([0.8, 1.3, -1.0]))
def test_the_jacobian_is_the_change_of_volume(seed, stretch):
    jacobian = Deformation.of(lambda points: points * (stretch, 1, 2), oblique_grid(seed)).jacobian()
    assert jacobian == pytest.approx(2 * stretch, abs=0.01)


@given(st.integers(0, 999))
def test_warping_fetches_each_value_from_the_mapped_point(seed):
    source, shift = oblique_grid(seed, (30, 30, 30)), np.array([0.7, -0.4, 0.9])
    source.voxels[:] = (source.geometry.all_points((30, 30, 30)) - source.geometry.origin) @ (1, 2, 3)
    onto = Scan(np.zeros((4, 5, 6)), source.geometry.regridded(0.7, start=(13, 13, 13)))
    voxels, valid = warp(source, Deformation.of(lambda points: points + shift, onto), onto=onto, keep_noise=False)
    assert valid.all()
    assert voxels == pytest.approx(
        (onto.geometry.all_points((4, 5, 6)) + shift - source.geometry.origin) @ (1, 2, 3), abs=0.02
    )


@pytest.mark.parametrize("kernel", KERNELS)
def test_noise_survives_half_a_voxels_shift_and_the_outside_is_air(kernel):
    rng = np.random.default_rng(0)
    scan = Scan(np.array([100 * noise_texture((64, 64), KERNELS[kernel], rng) for _ in range(6)]), Geometry(np.eye(4)))
    voxels, valid = warp(scan, Deformation.of(lambda points: points + 1.45, scan), onto=scan, keep_noise=True)
    assert voxels[valid].std() > 92
    assert not valid[-1].any()
    assert (voxels[~valid] == -1000).all()
