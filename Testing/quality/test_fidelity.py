import pytest
from skimage import metrics

from ctdenoise.quality.fidelity import fidelity
from ctdenoise.quality.windows import WINDOWS


@pytest.mark.parametrize("window", WINDOWS.values())
def test_scores_agree_with_scikit_image(chest, clean_chest, window):
    images = chest.voxels[2], clean_chest.voxels[2]
    clipped, span = [image.clip(*window).astype(float) - window.low for image in images], window.high - window.low
    scores = fidelity(*images, window)
    assert scores.psnr == pytest.approx(metrics.peak_signal_noise_ratio(*clipped, data_range=span), abs=1e-3)
    assert scores.ssim == pytest.approx(metrics.structural_similarity(*clipped, data_range=span), abs=1e-4)
    assert scores.rmse**2 == pytest.approx(metrics.mean_squared_error(*clipped), rel=1e-4)
