import subprocess
import sys
from pathlib import Path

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
    taken = []

    class Images(list):
        def __getitem__(self, index):
            taken.append(index)
            return chest.voxels[0]

    next(Denoiser(load_model("default"), CPU).stream(Images(range(100))))
    assert max(taken) < 30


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


def test_the_gpu_command_runs_with_only_torch_and_numpy():
    absent = ["scipy", "safetensors", "SimpleITK", "pydicom", "psutil", "tqdm", "skimage", "pytest"]
    code = f"import runpy, sys; sys.modules.update(dict.fromkeys({absent})); "
    code += "runpy.run_module('Testing.benchmarks.gpu', run_name='__main__')"
    options = "--device", "cpu", "--slices", "3", "--side", "48"
    done = subprocess.run([sys.executable, "-c", code, *options], cwd=Path(__file__).parents[2], capture_output=True)
    assert (done.returncode, b"plain forward pass" in done.stdout) == (0, True), done.stderr
