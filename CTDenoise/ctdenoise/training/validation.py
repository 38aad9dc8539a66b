"""Scores on patients that the network does not learn from."""

import math

import numpy as np
import torch

from ctdenoise.quality.windows import WINDOWS
from ctdenoise.training.trainer import Trainer

WINDOW = WINDOWS["lung"]
_AT_ONCE = 16


@torch.no_grad()
def validate(trainer: Trainer, patches: int) -> dict[str, dict[str, float]]:
    """For each source, on the same patches every time, and one scan at a time as users run it."""
    model, scores = trainer.model, {}
    model.network.eval()
    for source, pairs in trainer.data.validation.items():
        rng, sums = np.random.default_rng(0), []
        for _ in range(math.ceil(patches / _AT_ONCE)):
            noisy, clean = pairs.draw(min(patches, _AT_ONCE), trainer.recipe.patch, rng)
            given, target = trainer.scaled(noisy, clean)
            result = model.branch(source)(given)
            error = (result - target).cpu().numpy() * model.info.scaling.scale
            before, after = (
                np.square(WINDOW.scale(each) - WINDOW.scale(clean)).mean() for each in (noisy[:, :1], clean + error)
            )
            sums.append((trainer.objective.distance(result, target, given[:, :1]).item(), before, after, error.mean()))
        loss, before, after, bias = np.mean(sums, axis=0).tolist()
        scores[source] = {
            "loss": loss,
            "input_psnr": -10 * math.log10(before + 1e-12),
            "psnr": -10 * math.log10(after + 1e-12),
            "rmse": math.sqrt(after) * (WINDOW.high - WINDOW.low),
            "bias_hu": bias,
        }
    model.network.train()
    return scores
