"""The peer: RED-CNN as it is usually written."""

from torch import nn


class PlainRedCnn(nn.Module):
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
