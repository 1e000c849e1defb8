"""trefoil solve and trefoil heatbath."""

import os
import unittest

import numpy as np

from reference import noise_links, twisted_wilson
from support import EXTENTS, CommandTest, plaquette, random_links

U, KAPPA, MU = random_links(), 0.12, 0.3


class Solve(CommandTest):
    def operator(self, u=U):
        return ["solve", "--gauge", self.file(u), "--kappa", KAPPA, "--mu", MU]

    def test_the_residual_is_that_of_an_independent_operator(self):
        b = np.random.default_rng(2).normal(size=(*EXTENTS[::-1], 4, 6)).view(complex)
        out = self.folder / "x.npy"
        for solver, scheme, inner, ranks in [("cg", "asymmetric", "16bit", 1), ("bicgstab", "symmetric", "single", 2),
                                             ("gcr", "none", "double", 1)]:
            with self.subTest(solver):
                result = self.result(*self.operator(), "--source", self.file(b, "b"), "--out", out, "--solver", solver,
                                     "--even-odd", scheme, "--inner", inner, ranks=ranks)
                residual = np.linalg.norm(twisted_wilson(np.load(out), U, KAPPA, MU) - b) / np.linalg.norm(b)
                self.assertLessEqual(result["residual"], 1e-10)
                self.assertAlmostEqual(residual / result["residual"], 1, delta=1e-3)

    def test_multigrid_reports_its_levels_and_keeps_its_vectors(self):
        b = np.random.default_rng(2).normal(size=(*EXTENTS[::-1], 4, 6)).view(complex)
        out, saved = self.folder / "x.npy", self.folder / "vectors"
        solve = [*self.operator(), "--source", self.file(b, "b"), "--out", out, "--solver", "multigrid"]
        levels = ["--block", "2,2,2,2", "--block", "1,1,1,2", "--vectors", 6, "--vectors", 5]
        first = self.result(*solve, *levels, "--save-vectors", saved, ranks=3)
        self.assertEqual((first["blocks"], first["vectors"]), ([[2, 2, 2, 2], [1, 1, 1, 2]], [6, 5]))
        self.assertEqual(np.fromfile(saved, "<u4", 6, offset=8).tolist(), [1, 6, *EXTENTS])
        vectors = np.fromfile(saved, "<c8", offset=32 + 6 * 8).reshape(6, -1)
        np.testing.assert_allclose(vectors.conj() @ vectors.T, np.eye(6), atol=1e-3)
        second = self.result(*solve, "--load-vectors", saved)
        self.assertEqual((second["blocks"], second["vectors"]), ([[4, 3, 2, 4]], [6]))
        self.assertLessEqual(np.linalg.norm(twisted_wilson(np.load(out), U, KAPPA, MU) - b), 1e-10 * np.linalg.norm(b))
        self.assert_fails("in direction x, 5 does not divide", *solve, "--block", "5,2,2,2")
        self.assert_fails("needs --solver multigrid", *solve[:-2], "--vectors", 4, status=2)
        self.assert_fails("is an input", *solve, "--save-vectors", solve[2], status=2)

    def test_the_pion_starts_at_the_source(self):
        moved = np.roll(U, (5, 1, 2, 3), axis=(0, 1, 2, 3))
        first = self.result(*self.operator(), "--point", "0,0,0,0", "--even-odd", "none", "--solver", "bicgstab")
        second = self.result(*self.operator(moved), "--point", "3,2,1,5", "--ranks", "1,1,1,2", ranks=2)
        np.testing.assert_allclose(second["pion"], first["pion"], rtol=1e-7)
        self.assertEqual((len(first["pion"]), np.argmax(first["pion"])), (8, 0))

    def test_a_heavy_pion_is_right_on_every_slice(self):
        u = noise_links((48, 2, 2, 2), stream=5)
        expected = 0
        for unit in np.eye(12).reshape(12, 4, 3):
            term = np.zeros((48, 2, 2, 2, 4, 3), complex)
            term[0, 0, 0, 0] = unit
            total = term
            for _ in range(90):
                term = term - twisted_wilson(term, u, 0.05, 0)
                total = total + term
            expected += (abs(total) ** 2).reshape(48, -1).sum(axis=1)
        heavy = ["solve", "--gauge", self.file(u), "--point", "0,0,0,0"]
        np.testing.assert_allclose(self.result(*heavy, "--kappa", 0.05, "--tolerance", 1e-3)["pion"], expected, 1e-7)
        # From the same hopping expansion, with a clover term.
        pion = self.result(*heavy, "--kappa", 0.07, "--csw", 1.2, ranks=2)["pion"]
        self.assertAlmostEqual(pion[24] / 2.79662e-32, 1, delta=2e-6)
        self.assert_fails("too small for its precision", *heavy, "--kappa", 1e-8)

    def test_a_folded_sign_is_not_applied_twice(self):
        def pion(u, *options):
            return self.result(*self.operator(u), "--point", "0,0,0,7", "--solver", "bicgstab", *options)["pion"]

        folded = U.copy()
        folded[-1, ..., 3, :, :] *= -1
        antiperiodic, periodic = pion(U), pion(U, "--theta", "0,0,0,0")
        self.assertGreater(abs(periodic[4] / antiperiodic[4] - 1), 1e-3)
        for options in ([], ["--remove-signs"], ["--theta", "0,0,0,0"], ["--project"]):
            np.testing.assert_allclose(pion(folded, *options), antiperiodic, rtol=1e-8, err_msg=str(options))
        np.testing.assert_allclose(pion(folded, "--remove-signs", "--theta", "0,0,0,0"), periodic, rtol=1e-8)

    def test_links_that_are_no_gauge_field_are_refused_and_described(self):
        force, opened = self.folder / "force.npy", U.copy()
        self.result("force", *self.operator()[1:], "--out", force)
        opened[-1, ..., 3, :, :] = 0
        for path, cause in [(force, "a force or a momentum"), (self.file(opened, "open"), "open boundaries")]:
            operator = ["--gauge", path, "--kappa", KAPPA]
            for command in (["solve", *operator, "--point", "0,0,0,0"], ["force", *operator, "--project"],
                            ["check", *operator], ["convert", path, self.folder / "new", "--format", "ildg"]):
                self.assert_fails(cause, *command)
            self.assertIn(cause, self.result("info", path)["stderr"])

    def test_the_force_takes_any_solver(self):
        force = ["force", *self.operator()[1:], "--csw", 1]
        expected = self.result(*force)
        for solver in ("bicgstab", "gcr", "multigrid"):
            result = self.result(*force, "--solver", solver)
            self.assertLessEqual(result["residual"], 1e-10)
            self.assertAlmostEqual(result["force_norm2"] / expected["force_norm2"], 1, delta=1e-8)

    def assert_repeats(self, u, *options):
        out, source = self.folder / "out.npy", self.file(np.ones((*u.shape[:4], 4, 3)), "b")
        options = ["--gauge", self.file(u), *options, "--out", out]
        for command in (["solve", "--source", source], ["force"]):
            for ranks in (1, 3):
                first, second = ((self.result(*command, *options, ranks=ranks), out.read_bytes()) for _ in range(2))
                self.assertTrue(first == second, (command, ranks))

    def test_a_second_process_repeats_the_bits(self):
        self.assert_repeats(U, "--kappa", KAPPA, "--mu", MU, "--csw", 1, "--tolerance", 1e-4)

    @unittest.skipUnless(os.environ.get("SLOW_TESTS") == "1", "needs TREFOIL_SLOW_TESTS")
    def test_a_second_process_repeats_the_bits_on_the_reference_field(self):
        self.assert_repeats(noise_links((12, 8, 6, 4)), "--kappa", 0.125, "--mu", 0.07, "--csw", 1.3)

    def test_failures(self):
        point = [*self.operator(), "--point", "0,0,0,0"]
        self.assert_fails("after 3 iterations at residual", *point, "--max-iterations", 3)
        self.assert_fails("stalled", *point, "--tolerance", 1e-30)
        self.assert_fails("beyond the extent 2", *self.operator(), "--point", "0,0,2,0")
        spoilt = self.file(np.full((8, 2, 6, 4, 4, 3), np.nan), "b")
        self.assert_fails("not a finite", *self.operator(), "--source", spoilt)
        self.assert_fails("--source or --point", *self.operator(), status=2)
        self.assert_fails("--out", *point, "--out", self.folder / "x", status=2)


class Heatbath(CommandTest):
    def test_writes_the_links_that_it_reports(self):
        out = self.folder / "u.npy"
        command = ["heatbath", "--extents", "4,4,4,4", "--beta", 6, "--seed", 3]
        result = self.result(*command, "--sweeps", 80, "--out", out)
        self.assertAlmostEqual(result["plaquette"], plaquette(np.load(out)), delta=1e-14)
        self.assertAlmostEqual(result["mean_plaquette"], 0.596, delta=0.005)
        self.assertIsNone(result["mean_plaquette_error"])
        self.assertIn("too short", result["mean_plaquette_error_reason"])
        alone, split = (self.result(*command, "--sweeps", 2, ranks=ranks)["plaquette"] for ranks in (1, 2))
        self.assertAlmostEqual(alone, split, delta=1e-13)
        self.assert_fails("--beta", *command[:3], "--beta", -1, "--sweeps", 1, status=2)

    def test_a_run_without_a_seed_draws_one_and_stores_it(self):
        out = self.folder / "u.lime"
        command = ["heatbath", "--extents", "2,2,2,4", "--beta", 6, "--sweeps", 2]
        first = self.result(*command, "--out", out, ranks=2)
        self.assertIn(f"seed = {first['seed']}<".encode(), out.read_bytes())
        self.assertNotEqual(self.result(*command)["plaquette"], first["plaquette"])
        self.assertAlmostEqual(self.result(*command, "--seed", first["seed"])["plaquette"], first["plaquette"], 13)

    def test_a_long_run_gives_the_plaquette_of_strong_coupling_within_its_error(self):
        result = self.result("heatbath", "--extents", "4,4,4,4", "--beta", 0.5, "--sweeps", 400, "--seed", 1,
                             "--over-relaxations", 0)
        self.assertAlmostEqual(result["mean_plaquette_error"] / (18 * 6 * 4**4 * 200) ** -0.5, 1, delta=0.25)
        self.assertAlmostEqual(result["mean_plaquette"], 0.5 / 18 + 0.5**2 / 216,
                               delta=3 * result["mean_plaquette_error"])


if __name__ == "__main__":
    unittest.main()
