"""The networks' peers: plain PyTorch, with its default layout and no rewritten layers."""

import torch
from torch import nn

from ctdenoise.models.info import ModelInfo, Scaling
from ctdenoise.models.model import Model
from ctdenoise.networks import build_network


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


@torch.no_grad()
def untrained_model(name, **options):
    """Shaken away from its first weights, with which most layers hardly act."""
    torch.manual_seed(0)
    network = build_network(name, **options).eval()
    for weight in network.parameters():
        weight += 0.002 * torch.randn_like(weight)
    return Model(network, ModelInfo(name, network.options, Scaling(-500, 1000)))


def plain_network(model):
    """With the same weights. But for RED-CNN, it is our own module, whose algebraic short cuts the peer thus keeps."""
    if model.info.architecture != "red-cnn":
        return model.network
    plain = PlainRedCnn()
    plain.load_state_dict(dict(zip(plain.state_dict(), model.network.state_dict().values(), strict=True)))
    return plain
