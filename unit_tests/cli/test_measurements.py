"""trefoil flow, mesons, spectrum and reweight, against dense linear algebra."""

import functools
import json
import os
import unittest
from pathlib import Path

import numpy as np

from reference import GAMMA, noise_links, twisted_wilson
from support import CommandTest, random_links

SITES = (4, 2, 2, 2)
GAMMA5 = np.diag([1, 1, -1, -1])
LETTERS = {**dict(zip("xyzt", GAMMA)), "5": GAMMA5, "1": np.eye(4)}
U = random_links(SITES[::-1])
SHARED_VALUES = Path(os.environ["SAMPLES"]).parent / "reference" / "action_values.json"


def dense(kappa, mu=0, links=U):
    columns = [twisted_wilson(e.reshape(*SITES, 4, 3), links, kappa, mu) for e in np.eye(384, dtype=complex)]
    return np.array(columns).reshape(384, 384).T


def schur(m):
    even = np.repeat(np.indices(SITES).sum(axis=0).ravel() % 2 == 0, 12)
    return m[even][:, even] - m[even][:, ~even] @ np.linalg.solve(m[~even][:, ~even], m[~even][:, even])


def correlator(first, second, sink, source):
    """The propagators are [site, 12, 12]."""
    spins = (functools.reduce(np.matmul, map(LETTERS.get, letters)) for letters in (sink, source, "5"))
    sink, source, g5 = (np.kron(spin, np.eye(3)) for spin in spins)
    density = np.trace(sink @ first @ source @ g5 @ second.conj().swapaxes(1, 2) @ g5, axis1=1, axis2=2)
    return density.reshape(SITES[0], -1).sum(axis=1)


def hot_links(seed):
    q, _ = np.linalg.qr(np.random.default_rng(seed).normal(size=(*SITES, 4, 3, 6)).view(complex))
    return q / np.linalg.det(q)[..., None, None] ** (1 / 3)


class Measurements(CommandTest):
    def measure(self, command, kappa, *options, links=U, ranks=1):
        return self.result(command, "--gauge", self.file(links), "--kappa", kappa, *options, ranks=ranks)

    def test_mesons_of_two_masses_in_all_channels(self):
        names = ["1", "5", "x", "y", "z", "t", "x5", "y5", "z5", "t5", "xy", "xz", "xt", "yz", "yt", "zt"]
        channels = [*zip(names, names), *zip(names, names[3:] + names[:3])]
        options = [word for channel in channels for word in ("--channel", ",".join(channel))]
        options += ["--mu", 0.1, "--second-kappa", 0.1, "--second-mu", -0.2]
        inverses = [np.linalg.inv(m).reshape(32, 12, 4, 8, 12) for m in (dense(0.12, 0.1), dense(0.1, -0.2))]
        for source, propagator, weight in [(["--point", "1,0,1,3"], lambda s: s[:, :, 3, 5], 1),
                                           (["--wall", 3], lambda s: s[:, :, 3].sum(axis=2), 1 / 8)]:
            result = self.measure("mesons", 0.12, *source, *options, ranks=2)

            def expected(*channel):
                return weight * np.roll(correlator(*map(propagator, inverses), *channel), -3)

            for channel in channels:
                name = "c_{}_{}".format(*channel)
                found = np.array(result[name + "_re"]) + 1j * np.array(result[name + "_im"])
                np.testing.assert_allclose(found, expected(*channel), atol=1e-8, err_msg=name)
            pp, ap = expected("5", "5").real, expected("t5", "5").real
            np.testing.assert_allclose(result["pcac_mass"], (np.roll(ap, -1) - np.roll(ap, 1)) / (4 * pp), atol=1e-7)

    def test_a_stochastic_source_has_the_mean_of_the_points_of_its_slice(self):
        inverse = np.linalg.inv(dense(0.1)).reshape(4, -1, 4, 96)
        expected = (np.abs(inverse[:, :, 0]) ** 2).sum(axis=(1, 2)) / 8
        found = [self.measure("mesons", 0.1, "--stochastic", 0, "--seed", seed)["pp"] for seed in range(20)]
        np.testing.assert_array_less(np.abs(np.mean(found, axis=0) - expected), 4 * np.std(found, axis=0) / 19**0.5)

    def test_the_spectrum_of_each_form(self):
        for form, m in [("none", dense(0.17, 0.02)), ("asymmetric", schur(dense(0.17, 0.02)))]:
            result = self.measure("spectrum", 0.17, "--mu", 0.02, "--even-odd", form, "--count", 10, ranks=2)
            np.testing.assert_allclose(result["eigenvalues"], np.linalg.eigvalsh(m.conj().T @ m)[:10], rtol=1e-10)

    def test_the_sign_is_that_of_the_determinant(self):
        signs = []
        for links, kappa in [(U, 0.12), (hot_links(1), 0.3), (hot_links(1), 0.35), (hot_links(2), 0.33)]:
            signs.append(round(np.linalg.slogdet(dense(kappa, 0, links))[0].real))
            self.assertEqual(self.measure("reweight", kappa, links=links)["sign"], signs[-1], kappa)
        self.assertEqual(set(signs), {1, -1})
        self.assert_fails("has no sign", "reweight", "--extents", "2,2,2,2", "--mu", 0.1)

    def test_the_factors_estimate_their_determinants(self):
        m = schur(dense(0.17))
        x, s = np.linalg.eigvalsh(m.conj().T @ m), (2 * 0.17 * 0.4) ** 2
        low, high = x[0] * 1.5, x[-1]
        # Zolotarev's function of degree 1 is (x + zero) / (x + pole), whose error has four equal extrema.
        grid = np.geomspace(low, high, 2001)
        ratios = np.geomspace(1, 100, 20001)[:, None]
        shapes = grid**0.5 * (grid + (low * high) ** 0.5 * ratios) / (grid + (low * high) ** 0.5 / ratios)
        best = np.argmin(shapes.max(axis=1) / shapes.min(axis=1))
        r = (x + (low * high) ** 0.5 * ratios[best]) / (x + (low * high) ** 0.5 / ratios[best])
        r *= 2 / (shapes[best].max() + shapes[best].min())
        for options, w in [(["--regularisation", "first,0.4"], x / (x + s)),
                           (["--regularisation", "second,0.4"], x * (x + 2 * s) / (x + s) ** 2),
                           (["--degree", 1, "--range", f"{low},{high}"], x**0.5 * r)]:
            result = self.measure("reweight", 0.17, *options, "--sources", 100)
            error = np.sqrt(np.sum((1 / w - 1) ** 2) / 100)
            self.assertGreater(abs(np.log(w).sum()), 8 * error)
            self.assertAlmostEqual(result["log_factor"], np.log(w).sum(), delta=4 * error)

    def test_the_flow_finds_its_scales_or_says_why_not(self):
        path = self.folder / "links.lime"
        self.result("heatbath", "--extents", "6,6,4,8", "--beta", 5.2, "--sweeps", 10, "--seed", 1, "--out", path)
        adaptive = self.result("flow", path, "--each-slice")
        fixed = self.result("flow", path, "--step", 0.02, ranks=2)
        for scale in ("t0", "w0"):
            self.assertAlmostEqual(adaptive[scale] / fixed[scale], 1, delta=1e-4)
        time = np.array(fixed["time"])
        self.assertAlmostEqual(np.interp(0.3, time**2 * fixed["clover_energy"], time), fixed["t0"], delta=1e-3)
        np.testing.assert_allclose(np.sum(adaptive["slice_charge"], axis=1), adaptive["charge"], atol=1e-12)
        short = self.result("flow", path, "--step", 0.01, "--steps", 3, "--out", self.folder / "flowed.npy")
        self.assertEqual((len(short["time"]), short["t0"], short["w0"]), (4, None, None))
        self.assertIn("not reached", short["scale_reason"])
        self.assertAlmostEqual(36 * (1 - self.result("info", self.folder / "flowed.npy")["plaquette"]),
                               short["plaquette_energy"][-1], delta=1e-11)
        self.assertEqual(len(self.run_command("flow", path, "--step", 0.01, "--steps", 3).stdout.splitlines()), 9)

    @unittest.skipUnless(SHARED_VALUES.exists(), "there is no action_values.json beside the sample files")
    def test_the_published_values(self):
        values, links = json.loads(SHARED_VALUES.read_text()), noise_links((8, 4, 6, 4))
        mesons = self.measure("mesons", 0.125, "--csw", 1.3, "--point", "1,2,3,0", "--tolerance", 1e-13, links=links)
        for name, expected in values["mesons/point=1,2,3,0"].items():
            np.testing.assert_allclose(mesons[name], expected, rtol=1e-10)
        flow = self.result("flow", self.file(links), "--step", 0.02, "--steps", 3, "--each-slice")
        for name in ("plaquette_energy", "clover_energy", "charge"):
            np.testing.assert_allclose(flow["slice_" + name][-1], values["flow/periodic/3x0.02"][name], rtol=1e-10)

    def test_wrong_usage(self):
        for text, arguments in [
            ("--point", ["mesons"]),
            ("--channel", ["mesons", "--wall", 0, "--channel", "gamma5"]),
            ("--step", ["flow", self.file(U), "--steps", 3]),
            ("--range", ["reweight", "--degree", 3]),
            ("first or second", ["reweight", "--regularisation", "third,0.1"]),
        ]:
            self.assert_fails(text, *arguments, status=2)


if __name__ == "__main__":
    unittest.main()
