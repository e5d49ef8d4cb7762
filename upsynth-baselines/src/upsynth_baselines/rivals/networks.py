"""Convolutional networks as rivals in classifying pictures into two classes.

They are the variants of LeNet and AlexNet in section 4 of the supplement to Ellis and others (2015). The user's choice
of protocol says how long they train. Only `paper` follows the published schedule.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import nn

from upsynth_baselines.tasks import ManyShot


class Training(NamedTuple):
    optimiser: Callable[[Any], Any]
    batch: int
    lenet_epochs: int
    alexnet_epochs: int


# In so few steps SGD would hardly leave chance, so the smaller protocols use Adam.
_ADAM = partial(torch.optim.Adam, lr=5e-4, fused=True)
TRAINING = {
    "quick": Training(_ADAM, 16, 10, 2),
    "small": Training(_ADAM, 32, 12, 2),
    "paper": Training(partial(torch.optim.SGD, lr=0.05), 100, 300, 300),
}


def _convolution(channels_in: int, channels_out: int, kernel: int, stride: int = 1) -> list[Any]:
    return [nn.Conv2d(channels_in, channels_out, kernel, stride), nn.ReLU(), nn.MaxPool2d(2)]


def lenet() -> Any:
    """Returns the network, for greyscale pictures of 28 by 28 pixels."""
    hidden = [nn.Flatten(), nn.Linear(50 * 4 * 4, 500), nn.ReLU()]
    return nn.Sequential(
        *_convolution(1, 20, 5), *_convolution(20, 50, 5), *hidden, nn.Linear(500, 2), nn.LogSoftmax(1)
    )


def alexnet() -> Any:
    """Returns the network, for greyscale pictures of 128 by 128 pixels."""
    layers = [*_convolution(1, 96, 11, 4), *_convolution(96, 256, 5), *_convolution(256, 384, 3)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(384, 2), nn.LogSoftmax(1))


def classify_with_lenet(task: ManyShot) -> list[str]:
    return _classify(task, lenet, 28, TRAINING[task.protocol].lenet_epochs)


def classify_with_alexnet(task: ManyShot) -> list[str]:
    return _classify(task, alexnet, 128, TRAINING[task.protocol].alexnet_epochs)


def _classify(task: ManyShot, build: Callable[[], Any], side: int, epochs: int) -> list[str]:
    """Trains a new network on standardised pictures of `side` pixels square, and returns its label for each query."""
    device = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else torch.device("cpu")
    training, names = TRAINING[task.protocol], sorted(set(task.labels))
    pictures, labels = task.balanced()
    inputs, queries = _as_tensor(pictures, side).to(device), _as_tensor(task.queries, side).to(device)
    targets = torch.tensor([names.index(label) for label in labels], device=device)
    mean, deviation = inputs.mean(), inputs.std()
    torch.manual_seed(task.seed)
    network = build().to(device, memory_format=torch.channels_last)
    optimiser = training.optimiser(network.parameters())
    for _ in range(epochs):
        for batch in torch.randperm(len(inputs)).split(training.batch):
            optimiser.zero_grad()
            nn.functional.nll_loss(network((inputs[batch] - mean) / deviation), targets[batch]).backward()
            optimiser.step()
    with torch.no_grad():
        guesses = torch.cat([network((batch - mean) / deviation).argmax(1) for batch in queries.split(100)])
    return [names[guess] for guess in guesses.tolist()]


def _as_tensor(pictures: Sequence[Image.Image], side: int) -> Any:
    arrays = [np.asarray(picture.resize((side, side), Image.Resampling.BILINEAR)) for picture in pictures]
    return torch.from_numpy(np.stack(arrays)).unsqueeze(1) / 255
