"""This process's place among those that `torchrun` started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel


@dataclass(frozen=True)
class Place:
    device: torch.device
    rank: int = 0
    processes: int = 1

    def share(self, count: int) -> slice:
        """This process's part of a batch."""
        return slice(self.rank * count // self.processes, (self.rank + 1) * count // self.processes)

    def synchronised(self, module: nn.Module) -> nn.Module:
        """The module, with its gradients averaged over all processes."""
        if self.processes == 1:
            return module
        if self.device.type == "cuda":
            return DistributedDataParallel(nn.SyncBatchNorm.convert_sync_batchnorm(module), [self.device])
        return DistributedDataParallel(module)


@contextmanager
def joined(device: torch.device) -> Iterator[Place]:
    """Waits until every process has come this far."""
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Place(device)
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        distributed.barrier()
        yield Place(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
