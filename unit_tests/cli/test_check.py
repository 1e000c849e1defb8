"""trefoil check."""

import json
import unittest

from support import CommandTest, milc, random_links

NAMES = ["gamma5_hermiticity", "gauge_covariance", "single_precision", "16bit_precision", "force", "coarse_operator",
         "reversibility"]


class Check(CommandTest):
    def assert_passes(self, *arguments, ranks=1, names=NAMES):
        checks = self.result("check", *arguments, ranks=ranks)["checks"]
        self.assertEqual([check["name"] for check in checks], names)
        for check in checks:
            self.assertTrue(check["passed"] and 0 < check["error"] <= check["limit"], check)

    def test_the_built_in_field_passes(self):
        self.assert_passes("--extents", "4,4,4,4")

    def test_a_file_passes_on_three_ranks_with_twist_and_phases(self):
        self.assert_passes("--gauge", self.file(milc(random_links())), "--kappa", 0.12, "--csw", 1.1, "--mu", 0.05,
                           "--theta", "0.3,-0.5,0,1", "--even-odd", "symmetric", "--parity", "odd", ranks=3)

    def test_multigrid_passes_on_the_given_levels(self):
        self.assert_passes("--extents", "4,4,4,4", "--even-odd", "none", "--solver", "multigrid", "--block", "2,2,2,1",
                           "--block", "1,1,2,2", "--vectors", 4, "--vectors", 3, ranks=2)

    def test_a_twisted_schur_operator_passes(self):
        self.assert_passes("--extents", "4,4,4,4", "--schur-mu", 0.2)

    def test_links_outside_su3_have_no_16bit_operator(self):
        self.assert_passes("--gauge", self.file(1.01 * random_links()), "--kappa", 0.11,
                           names=[name for name in NAMES if name != "16bit_precision"])

    def test_a_failure_is_named_once_and_the_other_checks_run(self):
        done = self.run_command("check", "--extents", "4,4,4,4", "--max-iterations", 3, "--json", ranks=2)
        self.assertEqual((done.returncode, done.stderr.count("trefoil: ")), (1, 1), done.stderr)
        self.assertIn("failed force: CG did not converge", done.stderr)
        failed = [check["name"] for check in json.loads(done.stdout)["checks"] if not check["passed"]]
        self.assertEqual(failed, ["force", "reversibility"])


if __name__ == "__main__":
    unittest.main()
