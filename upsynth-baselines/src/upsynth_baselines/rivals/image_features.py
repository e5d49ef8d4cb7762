"""Boosting on features of the pixels."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from sklearn.ensemble import HistGradientBoostingClassifier

from upsynth_baselines.tasks import ManyShot

SIDE = 128
_ROWS, _COLUMNS = np.meshgrid(np.fft.fftfreq(SIDE, 1 / SIDE), np.arange(SIDE // 2 + 1), indexing="ij")
_RINGS = (np.hypot(_ROWS, _COLUMNS) // 2).astype(int).ravel()
_RING_SIZES = np.bincount(_RINGS)


def classify(task: ManyShot) -> list[str]:
    pictures, labels = task.balanced()
    booster = HistGradientBoostingClassifier(max_depth=4, max_bins=63, early_stopping=False, random_state=task.seed)
    booster.fit([features(picture) for picture in pictures], labels)
    return list(booster.predict([features(picture) for picture in task.queries]))


def features(picture: Image.Image) -> NDArray[np.float64]:
    """Where the ink is, which way its edges run, and its spectrum, which shows copies wherever they lie."""
    ink = 1 - np.asarray(picture.resize((SIDE, SIDE), Image.Resampling.BILINEAR), dtype=float) / 255
    cells = [ink.reshape(n, SIDE // n, n, SIDE // n).sum((1, 3)).ravel() for n in (1, 2, 4)]
    bands = [ink.sum(axis).reshape(16, -1).sum(1) for axis in (0, 1)]
    edges = [(ink * np.roll(ink, step, (0, 1))).sum() for step in ((0, 1), (1, 0), (1, 1), (1, -1))]
    spectrum = np.abs(np.fft.rfft2(ink)) / max(ink.sum(), 1)
    mean, square = (np.bincount(_RINGS, spectrum.ravel() ** power) / _RING_SIZES for power in (1, 2))
    overlaps = np.sort(np.fft.irfft2(spectrum**2).ravel())[::-1]
    peaks = overlaps[[1, 3, 5, 9, 17, 33, 65, 129]] / max(overlaps[0], 1e-12)
    slowest = spectrum[(np.abs(_ROWS) <= 4) & (_COLUMNS <= 4)]
    return np.concatenate([*cells, *bands, edges, mean, mean**2 / np.maximum(square, 1e-12), peaks, slowest])
