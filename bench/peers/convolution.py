"""The recipe of train --conv 4096 --deskew in vectorized float32 NumPy: convolution.py FOLDER."""

import sys
from pathlib import Path

import numpy as np
from linear import Array, errors, read, solve
from numpy.lib.stride_tricks import sliding_window_view

SIDE, PATCH, FILTERS, CELLS = 28, 9, 128, 4
SPOTS = SIDE + 6 - PATCH + 1


def deskew(images: Array) -> Array:
    """Returns the images upright, and padded with three zeros."""
    at = np.arange(SIDE, dtype=np.float32)
    by_row, moments = images.sum(axis=2), images @ at
    mass = by_row.sum(axis=1)
    mean_y, mean_x = by_row @ at / mass, moments.sum(axis=1) / mass
    slant = (moments @ at / mass - mean_x * mean_y) / (by_row @ at**2 / mass - mean_y**2)
    slide = (slant[:, None] * (at - mean_y[:, None]) + (mean_x - (SIDE - 1) / 2)[:, None]).clip(-SIDE, SIDE - 1)
    whole = np.floor(slide)
    windows = sliding_window_view(np.pad(images, ((0, 0), (0, 0), (SIDE, SIDE))), SIDE + 1, axis=2)
    rows = windows[np.arange(len(images))[:, None], np.arange(SIDE), whole.astype(int) + SIDE]
    upright = rows[..., :-1] + (slide - whole)[..., None] * np.diff(rows)
    return np.pad(upright, ((0, 0), (3, 3), (3, 3)))


def patches(pixels: Array) -> Array:
    images = deskew(pixels.reshape(-1, SIDE, SIDE).astype(np.float32))
    return sliding_window_view(images, (PATCH, PATCH), axis=(1, 2)).reshape(-1, PATCH * PATCH)


def learn_filters(pixels: Array) -> Array:
    """Returns unit filters as columns."""
    random = np.random.default_rng(0)
    sample = patches(pixels[random.choice(len(pixels), 1000, replace=False)])
    sample = sample[random.choice(len(sample), 20_000)]
    sample = sample - sample.mean(axis=1, keepdims=True)
    sample = sample[sample.std(axis=1) > 20]
    covariance = np.cov(sample.T)
    damped = covariance + 0.3 * np.linalg.eigvalsh(covariance)[-1] * np.eye(PATCH * PATCH)
    filters = np.linalg.solve(damped, sample[:FILTERS].T)
    filters = np.round(127 * filters / np.abs(filters).max(axis=0))
    return np.asarray(filters / np.linalg.norm(filters, axis=0), np.float32)


def features(pixels: Array, filters: Array) -> Array:
    centres = (np.arange(CELLS) + 0.5) * SPOTS / CELLS - 0.5
    tents = np.maximum(0, 1 - np.abs(np.arange(SPOTS) - centres[:, None]) / (1.2 * SPOTS / CELLS))
    pool = np.kron(tents, tents).astype(np.float32)
    ones = np.ones(PATCH * PATCH, np.float32)
    out = np.empty((len(pixels), 2, CELLS * CELLS, FILTERS), np.float32)
    batch = 4  # the responses stay in the cache
    for first in range(0, len(pixels), batch):
        x = patches(pixels[first : first + batch])
        spread = np.einsum("ij,ij->i", x, x) - (x @ ones) ** 2 / len(ones)
        threshold = 0.2 * np.sqrt(np.maximum(spread, 0)).reshape(-1, SPOTS * SPOTS, 1)
        responses = (x @ filters).reshape(-1, SPOTS * SPOTS, FILTERS)
        # max(0, r − t) is max(r, t) − t, and the t can be pooled by itself.
        pooled = pool @ threshold
        out[first : first + batch, 0] = pool @ np.maximum(responses, threshold) - pooled
        out[first : first + batch, 1] = -(pool @ np.minimum(responses, -threshold, out=responses)) - pooled
    return np.sqrt(np.maximum(out, 0, out=out), out=out).reshape(len(pixels), -1)


if __name__ == "__main__":
    parts = [read(Path(sys.argv[1]), part) for part in ("train", "t10k")]
    learned = learn_filters(parts[0][0])
    parts = [(features(x, learned), y) for x, y in parts]
    model = solve(*parts[0], penalty=1e-4, relative=True)
    print(*(errors(*part, *model) for part in parts))
