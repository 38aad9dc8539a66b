"""Sharing a device between batches that run at the same time, each in a lane of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import current_thread
from typing import Any, NamedTuple

import numpy as np
import torch

_PROCESSOR_BYTES = 1.4e9
"""What the lanes may hold together. One lane runs whatever it needs."""
_LARGEST_REUSED_BYTES = 33_000_000
_MOST_LANES = 8
_CUDA_LANES = 3
_MOST_SLICES_A_BATCH = 16
_MPS_BYTES = 2e9


class Plan(NamedTuple):
    lanes: int
    threads: int
    """For each lane."""
    batch_size: int


@contextmanager
def plan_work(device: torch.device, *, slices: int, bytes_a_slice: int) -> Iterator[Plan]:
    """Cores that each have their own slice never wait for each other. On a GPU, lanes hide the transfers."""
    threads = torch.get_num_threads()
    if device.type == "cpu":
        # Once it has freed a block this large, glibc reuses smaller ones, and does not fetch each anew from the system.
        np.empty(_LARGEST_REUSED_BYTES, np.uint8)
        most = max(min(int(_PROCESSOR_BYTES / bytes_a_slice), _MOST_LANES, slices, threads), 1)
        lanes = max(range(1, most + 1), key=lambda count: (count * (threads // count), count))
        plan = Plan(lanes, threads // lanes, 1)
    else:
        most, free = (_CUDA_LANES, _free_bytes(device)) if device.type == "cuda" else (1, _MPS_BYTES)
        room = max(int(free / 2 // bytes_a_slice), 1)
        plan = Plan(min(most, room), 1, min(room // min(most, room), _MOST_SLICES_A_BATCH))
    try:
        yield plan
    finally:
        torch.set_num_threads(threads)  # Threads that start later take the last number that any lane set.


@contextmanager
def lane(device: torch.device, threads: int) -> Iterator[None]:
    """In one of the worker threads."""
    if torch.get_num_threads() != threads:
        torch.set_num_threads(threads)
    if device.type != "cuda":
        yield
        return
    stream = _stream(device, current_thread().name.rpartition("_")[2])
    stream.wait_stream(torch.cuda.default_stream(device))
    with torch.cuda.device(device), torch.cuda.stream(stream):
        yield


@cache
def _stream(device: torch.device, worker: str) -> Any:
    """Kept, since torch reuses freed memory only within the stream that used it."""
    return torch.cuda.Stream(device)


def _free_bytes(device: torch.device) -> float:
    unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device.index)[0] + unused
