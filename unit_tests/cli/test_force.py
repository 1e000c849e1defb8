"""trefoil force."""

import unittest

import numpy as np

from reference import REFERENCE, noise, noise_links
from support import CommandTest, milc, random_links


class Force(CommandTest):
    def operator(self):
        return ["force", "--gauge", self.file(milc(random_links())), "--kappa", 0.12, "--csw", 1.1]

    def test_matches_the_reference_through_files(self):
        sites = (12, 8, 6, 4)
        out = self.folder / "force.npy"
        command = ["force", "--gauge", self.file(noise_links(sites), "u"), "--kappa", 0.125, "--csw", 1.3, "--out", out]
        command += ["--phi", self.file(noise(2, (*sites, 4, 3)), "phi"), "--tolerance", 1e-13]
        twist = ["--mu", 0.07, "--theta", "0.3,-0.5,0,1"]
        for name, options, ranks in [
            ("clover/two_flavours/asymmetric/even", [], 1),
            ("schur_mu/two_flavours/asymmetric/odd", ["--schur-mu", 0.2, "--parity", "odd"], 1),
            ("twisted+theta/two_flavours/none", [*twist, "--even-odd", "none", "--parity", "odd"], 1),
            ("twisted+theta/two_flavours/symmetric/odd", [*twist, "--even-odd", "Symmetric", "--parity", "odd"], 2),
        ]:
            with self.subTest(name):
                result, expected = self.result(*command, *options, ranks=ranks), REFERENCE[name]
                force, norm2 = np.load(out), expected["force"]["norm2"]
                self.assertAlmostEqual(result["action"] / expected["action"], 1, delta=1e-11)
                self.assertAlmostEqual(result["force_norm2"] / norm2, 1, delta=1e-11)
                self.assertLessEqual(result["residual"], 1e-13)
                overlap = np.vdot(noise(99, force.shape), force)
                self.assertAlmostEqual(overlap, complex(expected["force"]["re"], expected["force"]["im"]),
                                       delta=1e-11 * norm2**0.5)

    def test_the_bits_do_not_depend_on_which_ranks_share_a_node(self):
        """MPICH sums within a node first, and can be told to take one machine for several."""
        command = ["force", "--extents", "4,4,4,4", "--ranks", "1,1,2,2", "--tolerance", 1e-6, "--inner", "double"]
        one, two = (self.run_command(*command, "--json", ranks=4, yielding=False,
                                     wrapper=["env", f"MPIR_CVAR_NUM_CLIQUES={n}"])
                    for n in (1, 2))
        self.assertEqual((one.returncode, one.stdout), (0, two.stdout))

    def test_the_check_passes_and_the_seed_ignores_the_grid(self):
        alone = self.result(*self.operator(), "--seed", 5, "--check")
        split = self.result(*self.operator(), "--seed", 5, "--ranks", "2,1,1,1", ranks=2)
        self.assertLess(alone["derivative_error"], 1e-7)
        self.assertAlmostEqual(split["force_norm2"] / alone["force_norm2"], 1, delta=1e-9)
        self.assertNotEqual(self.result(*self.operator(), "--seed", 6)["action"], alone["action"])

    def test_the_built_in_field_as_a_table_with_progress(self):
        done = self.run_command("force", "--verbose")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stdout, r"(?s)extents +8,8,8,8\n.*csw +1.3\n.*force_norm2 +\d")
        self.assertIn("iteration 1,", done.stderr)

    def test_a_real_source_is_a_complex_one(self):
        phi = np.zeros((8, 2, 6, 4, 4, 3))
        phi[0, 0, 1, 0, 2, 1] = 1
        real, widened = (self.result(*self.operator(), "--parity", "odd", "--phi", self.file(array, "phi"))
                         for array in (phi, phi.astype(complex)))
        self.assertEqual(real, widened)
        self.assertIn("phi is zero", self.result(*self.operator(), "--phi", self.file(phi, "phi"))["stderr"])

    def test_failures_leave_the_output(self):
        out = self.file(b"earlier", "force.npy")
        for text, options, ranks in [
            ("after 3 iterations at residual", ["--max-iterations", 3], 3),
            ("stalled", ["--tolerance", 1e-30], 1),
            ("odd local extent 3", ["--ranks", "1,2,1,1"], 2),
            ("do not divide", ["--ranks", "1,1,1,3"], 3),
            ("needs 2 ranks, but the run has 3", ["--ranks", "2,1,1,1"], 3),
            ("not a .npy file", ["--phi", self.file(b"text", "phi")], 2),
        ]:
            with self.subTest(text):
                self.assert_fails(text, *self.operator(), "--out", out, *options, ranks=ranks)
                self.assertEqual(out.read_bytes(), b"earlier")
        self.assert_fails("5 ranks do not divide", "force", "--extents", "4,6,8,12", "--ranks", "1,1,1,5", ranks=5)
        self.assert_fails("extent 7 in direction t is odd", "force", "--extents", "4,4,4,7")
        self.assert_fails("is a folder", *self.operator(), "--out", self.folder, status=2, ranks=2)

    def test_wrong_usage(self):
        gauge = self.operator()[2]
        for text, arguments in [
            ("command is required", []),
            ("--kappa", ["force", "--kappa", "nan"]),
            ("--kappa", ["force", "--kappa", "0,13"]),
            ("--kappa", ["force", "--kappa", 0.1, "--kappa", 0.2]),
            ("--kappa", ["force", "--gauge", gauge]),
            ("--kapa", ["force", "--kapa", 0.1]),
            ("empty", ["force", "--gauge", "", "--kappa", 0.1]),
            ("--theta", ["force", "--theta", "0,0,1"]),
            ("--even-odd", ["force", "--even-odd", "both"]),
            ("needs --even-odd asymmetric", ["force", "--schur-mu", 0.1, "--even-odd", "none"]),
            ("--seed", ["force", "--seed", -1]),
            ("--seed", ["force", "--seed", 1, "--phi", gauge]),
            ("--tolerance", ["force", "--tolerance", 0]),
            ("cannot write to the folder", ["force", "--out", self.folder / "absent" / "force.npy"]),
            ("is an input", [*self.operator(), "--out", gauge]),
        ]:
            with self.subTest(arguments):
                self.assert_fails(text, *arguments, status=2)
        self.assert_fails("--csw", "force", "--csw", "inf", status=2, ranks=2)
        self.assertEqual(self.run_command("force", "--help", ranks=2).stdout.count("Usage"), 1)


if __name__ == "__main__":
    unittest.main()
