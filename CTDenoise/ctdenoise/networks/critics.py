"""The critics that the three adversarial networks train against."""

from torch import nn

from ctdenoise.errors import InputError

_LAYERS = ((1, 1), (1, 2), (2, 1), (2, 2), (4, 1), (4, 2))


def build_critic(kind: str, *, patch: int, width: int = 64) -> nn.Sequential:
    """Six convolutions and two dense layers. WGAN-RAM's is unpadded, with tanh; MAP-NN's judges each position."""
    layers: list[nn.Module] = []
    channels, side, padding = 1, patch, int(kind != "wgan-ram")
    for multiple, stride in _LAYERS:
        layers += [
            nn.Conv2d(channels, multiple * width, 3, stride, padding),
            nn.LeakyReLU(0.2) if padding else nn.Tanh(),
        ]
        channels, side = multiple * width, (side + 2 * padding - 3) // stride + 1
    if side < 1:
        raise InputError(f"Patches of {patch} pixels are too small for the {kind} critic.")
    if kind == "map-nn":
        return nn.Sequential(
            *layers, nn.Conv2d(channels, 16 * width, 1), nn.LeakyReLU(0.2), nn.Conv2d(16 * width, 1, 1)
        )
    dense = nn.Linear(channels * side**2, 16 * width), nn.LeakyReLU(0.2), nn.Linear(16 * width, 1)
    return nn.Sequential(*layers, nn.Flatten(), *dense)
