import numpy as np
import pytest
import torch

from ctdenoise import InputError, load_model
from ctdenoise.inference.denoiser import Denoiser
from ctdenoise.inference.devices import choose_device

CPU = torch.device("cpu")


def denoise(denoiser, images):
    return np.stack(list(denoiser.stream(images)))


def test_running_out_of_memory_lowers_the_batch_and_changes_nothing(chest):
    def room_for_two(module, inputs):
        if len(inputs[0]) > 2:
            raise torch.cuda.OutOfMemoryError("CUDA out of memory")

    expected = denoise(Denoiser(load_model("default"), CPU), chest.voxels)
    denoiser = Denoiser(load_model("default"), CPU)
    denoiser.batch_size = 5
    denoiser.model.network.register_forward_pre_hook(room_for_two)
    assert np.allclose(denoise(denoiser, chest.voxels), expected, atol=0.01)
    assert denoiser.batch_size <= 2


def test_slices_are_taken_only_as_needed(chest):
    remaining = iter([chest.voxels[0]] * 100)
    next(Denoiser(load_model("default"), CPU).stream(remaining))
    assert len(list(remaining)) > 80


@pytest.mark.skipif(
    torch.cuda.is_available() or torch.backends.mps.is_available(), reason="needs a machine with no GPU"
)
def test_a_cuda_that_is_present_but_broken_is_passed_over(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert choose_device("auto") == CPU
    with pytest.raises(InputError, match="cuda cannot be used"):
        choose_device("cuda")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_cuda_agrees_with_the_processor(chest):
    results = [denoise(Denoiser(load_model("default"), choose_device(name)), chest.voxels) for name in ("cpu", "cuda")]
    assert np.allclose(*results, atol=0.5)
