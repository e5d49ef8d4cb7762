"""A baseline for classifying pictures: gradient boosting on fixed features of the pixels.

The features are counts of ink (dark pixels) and of edges, and statistics of the Fourier spectrum.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from sklearn.ensemble import HistGradientBoostingClassifier

from upsynth_baselines.tasks import ManyShot

SIDE = 128
"""Pictures are resized to this many pixels square."""
_ROWS, _COLUMNS = np.meshgrid(np.fft.fftfreq(SIDE, 1 / SIDE), np.arange(SIDE // 2 + 1), indexing="ij")
_RINGS = (np.hypot(_ROWS, _COLUMNS) // 2).astype(int).ravel()
"""For each frequency of the spectrum, the number of its ring about the origin. Rings are two frequencies wide."""
_RING_SIZES = np.bincount(_RINGS)
PEAK_RANKS = [1, 3, 5, 9, 17, 33, 65, 129]
"""Which of the autocorrelation's values are features, counted from the highest, which is the picture's own energy."""
HIGHEST_FREQUENCY = 4
"""The magnitudes up to this frequency are features themselves."""


def classify(task: ManyShot) -> list[str]:
    pictures, labels = task.balanced()
    booster = HistGradientBoostingClassifier(max_depth=4, max_bins=63, early_stopping=False, random_state=task.seed)
    booster.fit([features(picture) for picture in pictures], labels)
    return list(booster.predict([features(picture) for picture in task.queries]))


def features(picture: Image.Image) -> NDArray[np.float64]:
    ink = 1 - np.asarray(picture.resize((SIDE, SIDE), Image.Resampling.BILINEAR), dtype=float) / 255
    return np.concatenate([*_ink_counts(ink), _edge_counts(ink), *_spectral_features(ink)])


def _ink_counts(ink: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    """The ink in each cell of a spatial pyramid, and in 16 vertical and 16 horizontal bands."""
    cells = [ink.reshape(n, SIDE // n, n, SIDE // n).sum((1, 3)).ravel() for n in (1, 2, 4)]
    bands = [ink.sum(axis).reshape(16, -1).sum(1) for axis in (0, 1)]
    return [*cells, *bands]


def _edge_counts(ink: NDArray[np.float64]) -> list[float]:
    """How often two neighbouring pixels are both inked, in each of four directions."""
    return [(ink * np.roll(ink, step, (0, 1))).sum() for step in ((0, 1), (1, 0), (1, 1), (1, -1))]


def _spectral_features(ink: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    """Features of the Fourier magnitudes, which do not change when the picture moves, and which reveal copies.

    They are each ring's mean and evenness, some of the autocorrelation's highest values, and the lowest frequencies.
    """
    spectrum = np.abs(np.fft.rfft2(ink)) / max(ink.sum(), 1)
    mean, mean_square = (np.bincount(_RINGS, spectrum.ravel() ** power) / _RING_SIZES for power in (1, 2))
    evenness = mean**2 / np.maximum(mean_square, 1e-12)
    autocorrelation = np.sort(np.fft.irfft2(spectrum**2).ravel())[::-1]
    peaks = autocorrelation[PEAK_RANKS] / max(autocorrelation[0], 1e-12)
    lowest_frequencies = spectrum[(np.abs(_ROWS) <= HIGHEST_FREQUENCY) & (_COLUMNS <= HIGHEST_FREQUENCY)]
    return [mean, evenness, peaks, lowest_frequencies]
