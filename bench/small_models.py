"""Untrained networks that cost little, so that a benchmark shows the cost of everything else."""

import torch
from torch import nn


def _network(outputs):
    torch.manual_seed(0)
    stages = [
        nn.Sequential(nn.Conv2d(before, after, 3, 2, 1), nn.ReLU())
        for before, after in [(3, 8), (8, 16), (16, 32)]
    ]
    return nn.Sequential(*stages, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, outputs))


def six_classes():
    return _network(6)


def thousand_classes():
    return _network(1000)
