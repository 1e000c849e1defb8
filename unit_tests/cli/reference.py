"""The closed-form fields of the reference values, and an operator that does without the library."""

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


PAULI = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
QUATERNIONS = [1j * PAULI[0], -1j * PAULI[1], 1j * PAULI[2], np.eye(2)]
GAMMA = [np.block([[0 * e, e], [e.conj().T, 0 * e]]) for e in QUATERNIONS]


def twisted_wilson(psi, links, kappa, twist):
    u = links.copy()
    u[-1, ..., 3, :, :] *= -1
    out = psi + 2j * kappa * twist * np.diag([1, 1, -1, -1]) @ psi
    for mu, gamma in enumerate(GAMMA):
        link = u[..., mu, :, :]
        out -= kappa * (np.eye(4) - gamma) @ np.roll(psi, -1, 3 - mu) @ link.swapaxes(-1, -2)
        out -= kappa * (np.eye(4) + gamma) @ np.roll(psi @ link.conj(), 1, 3 - mu)
    return out
