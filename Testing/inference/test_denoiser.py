import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn.functional import conv2d

from ctdenoise import InputError, load_model
from ctdenoise.inference import lanes
from ctdenoise.inference.denoiser import Denoiser
from ctdenoise.inference.devices import choose_device
from ctdenoise.inference.precision import tolerates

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


def test_reduced_precision_is_allowed_only_where_it_keeps_the_hu():
    weight = torch.ones(1, 3, 1, 1)
    for gain, expected in ((1e-4, True), (1, False)):
        assert tolerates(lambda slab, gain=gain: slab + conv2d(slab, gain * weight), torch.bfloat16, CPU) == expected


@pytest.mark.parametrize(("free", "expected"), [(1.5e9, (1, 1)), (4e9, (2, 1)), (24e9, (3, 4)), (1e12, (3, 16))])
def test_lanes_and_batch_follow_a_cards_free_memory(monkeypatch, free, expected):
    monkeypatch.setattr(lanes, "_free_bytes", lambda device: free)
    with lanes.plan_work(torch.device("cuda"), slices=300, bytes_a_slice=10**9) as plan:
        assert (plan.lanes, plan.batch_size) == expected


def test_the_thread_count_changes_only_rounding_and_is_left_as_it_was(chest):
    before, results = torch.get_num_threads(), []
    for threads in (3, 1, before):
        torch.set_num_threads(threads)
        results.append(denoise(Denoiser(load_model("default"), CPU), chest.voxels))
        assert torch.get_num_threads() == threads
    assert np.allclose(*results[:2], atol=0.01)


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
    assert np.allclose(*results, atol=1)


def test_the_gpu_command_runs_with_only_torch_and_numpy():
    absent = ["scipy", "safetensors", "SimpleITK", "pydicom", "psutil", "tqdm", "skimage", "pytest"]
    code = f"import runpy, sys; sys.modules.update(dict.fromkeys({absent})); "
    code += "runpy.run_module('Testing.benchmarks.gpu', run_name='__main__')"
    options = "--device", "cpu", "--slices", "3", "--side", "48"
    done = subprocess.run([sys.executable, "-c", code, *options], cwd=Path(__file__).parents[2], capture_output=True)
    assert (done.returncode, b"plain forward pass" in done.stdout) == (0, True), done.stderr
