"""The networks' peers: plain PyTorch, with its default layout and no rewritten layers."""

from copy import deepcopy
from functools import partial

import torch
from torch import nn
from torch.nn import functional

from ctdenoise.models.info import ModelInfo, Scaling
from ctdenoise.models.model import Model
from ctdenoise.networks import build_network
from ctdenoise.networks.mdftn import _Sekg
from ctdenoise.networks.multi_scale import MultiScale


class PlainRedCnn(nn.Module):
    """As it is usually written."""

    def __init__(self):
        super().__init__()
        for number in range(1, 6):
            self.add_module(f"conv{number}", nn.Conv2d(96 if number > 1 else 1, 96, 5))
        for number in range(1, 6):
            self.add_module(f"tconv{number}", nn.ConvTranspose2d(96, 96 if number < 5 else 1, 5))

    def forward(self, image):
        second = self.conv2(self.conv1(image).relu()).relu()
        fourth = self.conv4(self.conv3(second).relu()).relu()
        features = (self.tconv1(self.conv5(fourth).relu()) + fourth).relu()
        features = (self.tconv3(self.tconv2(features).relu()) + second).relu()
        return self.tconv5(self.tconv4(features).relu()) + image


def published_multi_scale(block, image):
    point, large, twice = (spread(image).relu() for spread in block.spreads[:3])
    pooled = block.spreads[3](functional.avg_pool2d(image, 3, 1, 1)).relu()
    branches = [point, block.large(large).relu(), block.second(block.first(twice).relu()).relu(), pooled]
    return block.merge(torch.cat(branches, dim=1))


def published_sekg(sekg, features):
    count, channels, *size = features.shape
    attention = sekg.across_channels(features.mean((2, 3))[:, None]).view(count, channels, 1, 1)
    kernels = sekg.kernels(sekg.spatial(features) + attention).view(count, 9, channels, *size).transpose(1, 2)
    return (kernels * functional.unfold(features, 3, padding=1).view(count, channels, 9, *size)).sum(dim=2)


_PUBLISHED = {MultiScale: published_multi_scale, _Sekg: published_sekg}


@torch.no_grad()
def untrained_model(name, **options):
    """Shaken away from its first weights, with which most layers hardly act."""
    torch.manual_seed(0)
    network = build_network(name, **options).eval()
    for weight in network.parameters():
        weight += 0.002 * torch.randn_like(weight)
    return Model(network, ModelInfo(name, network.options, Scaling(-500, 1000)))


def plain_network(model):
    """With the same weights, and each block as it was published."""
    if model.info.architecture != "red-cnn":
        network = deepcopy(model.network)
        for block in network.modules():
            if forward := _PUBLISHED.get(type(block)):
                block.forward = partial(forward, block)
        return network
    plain = PlainRedCnn()
    plain.load_state_dict(dict(zip(plain.state_dict(), model.network.state_dict().values(), strict=True)))
    return plain
