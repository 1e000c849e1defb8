"""The closed-form fields of the reference values."""

import json
from pathlib import Path

import numpy as np

REFERENCE = json.loads((Path(__file__).parents[1] / "support" / "reference_values.json").read_text())


def noise(stream, shape):
    z = np.arange(1, 2 * np.prod(shape) + 1, dtype=np.uint64) + np.uint64(stream << 32)
    for factor, shift in [(0x9E3779B97F4A7C15, 30), (0xBF58476D1CE4E5B9, 27), (0x94D049BB133111EB, 31)]:
        z *= np.uint64(factor)
        z ^= z >> np.uint64(shift)
    return ((z >> np.uint64(11)) / 2.0**52 - 1).view(complex).reshape(shape)


def noise_links(sites, stream=1):
    rows = (np.eye(3) + 0.3 * noise(stream, (*sites, 4, 3, 3))).swapaxes(-1, -2)
    q, r = np.linalg.qr(rows[..., :2])
    a, b = np.moveaxis(q * np.sign(np.diagonal(r, axis1=-2, axis2=-1).real)[..., None, :], -1, 0)
    return np.stack([a, b, np.cross(a, b).conj()], axis=-2)
