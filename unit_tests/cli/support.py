"""Runs the command, and writes gauge files without the library's help."""

import json
import os
import shlex
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

import numpy as np

EXTENTS = [4, 6, 2, 8]


def random_links(extents=EXTENTS, seed=1):
    noise = np.random.default_rng(seed).uniform(-0.3, 0.3, (*extents[::-1], 4, 3, 6)).view(complex)
    q, r = np.linalg.qr(np.eye(3) + noise)
    q = q * np.sign(np.diagonal(r, axis1=-2, axis2=-1).real)[..., None, :]
    return q / np.linalg.det(q)[..., None, None] ** (1 / 3)


def plaquette(u):
    def path(mu, nu):
        return u[..., mu, :, :] @ np.roll(u[..., nu, :, :], -1, axis=3 - mu)

    planes = [(mu, nu) for nu in range(4) for mu in range(nu)]
    return np.mean([np.mean(path(mu, nu) * path(nu, mu).conj()).real * 3 for mu, nu in planes])


def rotated_sums(words):
    words = np.asarray(words, dtype=np.uint64)
    shifted = [words << (np.arange(len(words), dtype=np.uint64) % np.uint64(period)) for period in (29, 31)]
    return [int(np.bitwise_xor.reduce(s | s >> np.uint64(32))) & 0xFFFFFFFF for s in shifted]


def nersc(u, dtype=">c16", rows=3, newline="\n", extra=(), **changes):
    data = u[..., :rows, :].astype(dtype).tobytes()
    keys = {
        "DATATYPE": "4D_SU3_GAUGE_3x3" if rows == 3 else "4D_SU3_GAUGE",
        **{f"DIMENSION_{mu + 1}": u.shape[3 - mu] for mu in range(4)},
        "CHECKSUM": f"{int(np.frombuffer(data, dtype[0] + 'u4').sum(dtype=np.uint32)):x}",
        "PLAQUETTE": f"{plaquette(u):.10f}",
        "FLOATING_POINT": f"IEEE{4 * np.dtype(dtype).itemsize}{'BIG' if dtype[0] == '>' else 'LITTLE'}",
        **changes,
    }
    lines = [f"{key} = {value}" for key, value in keys.items() if value is not None]
    return newline.join(["BEGIN_HEADER", *lines, *extra, "END_HEADER", ""]).encode() + data


def milc(u, order="<", magic=20103, site_order=0):
    data = u.astype(order + "c8").tobytes()
    sums = rotated_sums(np.frombuffer(data, order + "u4"))
    return struct.pack(order + "5i64si2I", magic, *u.shape[3::-1], b"today", site_order, *sums) + data


def record(kind, payload):
    payload = payload.encode() if isinstance(payload, str) else payload
    return struct.pack(">IHHQ128s", 0x456789AB, 1, 0, len(payload), kind.encode()) + payload + bytes(-len(payload) % 8)


def records(path):
    data, found = path.read_bytes(), {}
    while data:
        _, _, _, size, kind = struct.unpack_from(">IHHQ128s", data)
        found[kind.rstrip(b"\0").decode()] = data[144:144 + size]
        data = data[144 + size + -size % 8:]
    return found


def xml(**children):
    return '<?xml version="1.0"?><root>' + "".join(f"<{k}>{v}</{k}>" for k, v in children.items()) + "</root>"


def lime_data(u, kind, dtype=">c16"):
    """The record of the links, and that of their checksum."""
    sites = np.ascontiguousarray(u.astype(dtype)).reshape(np.prod(u.shape[:4]), -1)
    a, b = rotated_sums([zlib.crc32(site.tobytes()) for site in sites])
    checksum = xml(suma=f"{a:x}", sumb=f"{b:x}") + "\0"
    return record(f"{kind}-binary-data", sites.tobytes()), record("scidac-checksum", checksum)


def ildg(u, dtype=">c16", **changes):
    keys = dict(zip(["lt", "lz", "ly", "lx"], u.shape), field="su3gauge", precision=4 * np.dtype(dtype).itemsize)
    return record("ildg-format", xml(**{**keys, **changes})) + b"".join(lime_data(u, "ildg", dtype))


def with_faults(**faults):
    """A wrapper for the command; faults.cpp lists what can be asked for."""
    return ["env", "LD_PRELOAD=" + os.environ["FAULTS"], *(f"FAULT_{name}={value}" for name, value in faults.items())]


def commas(values):
    return ",".join(map(str, values))


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def file(self, content, name="file"):
        path = self.folder / name
        with path.open("wb") as stream:
            stream.write(content) if isinstance(content, bytes) else np.save(stream, content)
        return path

    def run_command(self, *arguments, ranks=1, wrapper=(), yielding=True):
        launcher = [*shlex.split(os.environ["MPIEXEC"]), str(ranks)] if ranks > 1 else []
        if yielding and ranks > len(os.sched_getaffinity(0)):
            launcher += ["env", "LD_PRELOAD=" + os.environ["YIELDING"]]
        command = [*launcher, *wrapper, os.environ["TREFOIL"], *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)

    def result(self, *arguments, ranks=1):
        done = self.run_command(*arguments, "--json", ranks=ranks)
        self.assertEqual(done.returncode, 0, done.stderr)
        return {**json.loads(done.stdout), "stderr": done.stderr}

    def assert_fails(self, text, *arguments, status=1, **how):
        done = self.run_command(*arguments, **how)
        self.assertEqual((done.returncode, done.stdout), (status, ""), done.stderr)
        self.assertEqual(done.stderr.count("trefoil: "), 1, done.stderr)
        self.assertIn(text, done.stderr)
