"""What a batch job needs: a plan before it, a time limit in it, and a build for its processors."""

import os
import shutil
import unittest

from hmc_support import QUENCHED, HmcTest
from support import ildg, random_links

BRIEF = QUENCHED.replace("steps = 3", "steps = 1").replace("length = 0.5", "length = 0.02")


def quarks(kind, *lines, kappa=0.1):
    keys = [f'kind = "{kind}"', f"kappa = {kappa}", "csw = 1.2", "force_tolerance = 1e-3", "action_tolerance = 1e-4"]
    return "\n".join(["[[action]]", *keys, *lines, ""])


class DryRun(HmcTest):
    def test_it_foretells_the_memory_of_a_rank(self):
        stout = "stout = { rho = 0.1, steps = 2 }"
        cheap = ["range = [1e-3, 4]", "hasenbusch_schur_mu = [1.5]", "force_accuracy = 1e-3", "pseudofermions = 2"]
        cases = {"gauge": "",
                 "split": quarks("two_flavours", "hasenbusch_mu = [0.2, 0.6]", "history = 3"),
                 "exponential": quarks("two_flavours", 'clover = "exponential"', 'even_odd = "symmetric"', stout),
                 "pieces": quarks("one_flavour", *cheap),
                 "doublet": quarks("doublet", "mu = 0.3", "epsilon = 0.2", "range = [0.01, 4]"),
                 "multigrid": quarks("two_flavours", 'solver = "multigrid"', "hasenbusch_schur_mu = [0.3]")}
        for name, action in cases.items():
            ranks = 2 if name in ("gauge", "pieces", "multigrid") else 1
            values = {"extents": [8, 8, 4, 8 * ranks], "start": "cold", "trajectories": 2, "output": name}
            plan = self.hmc(BRIEF + action, "--dry-run", "--rank-count", ranks, **values)
            self.assertFalse((self.folder / name).exists())
            run = self.hmc(BRIEF + action, ranks=ranks, **values)
            self.assertEqual(plan["ranks"], run["ranks"])
            foretold = plan.get("peak_bytes_without_multigrid", plan["peak_bytes"])
            self.assertAlmostEqual(foretold / run["peak_bytes"], 1, delta=0.15, msg=name)

    def test_it_plans_a_job_far_larger_than_this_machine(self):
        text = QUENCHED[:QUENCHED.index("[[level]]")] + quarks("quarks", "flavours = 3")
        plan = self.hmc(text, "--dry-run", "--ranks", "4,4,4,8", extents=[96, 96, 96, 192])
        self.assertEqual((plan["local_extents"], plan["blocks"][0], len(plan["assumptions"])), ([24] * 4, [4] * 4, 2))
        self.assertLess(plan["peak_bytes_without_multigrid"], plan["peak_bytes"])
        self.assert_fails("no grid of 7 ranks", "hmc", self.run_file(text), "--dry-run", "--rank-count", 7)

    def test_it_finds_the_faults_that_a_run_would(self):
        self.assert_fails("line 22: ", "hmc", self.run_file(QUENCHED.replace("gauge", "gouge")), "--dry-run")
        text = QUENCHED.replace("extents = [4, 4, 4, 8]\n", "")
        self.assert_fails("cfg", "hmc", self.run_file(text, start="cfg"), "--dry-run")
        self.file(ildg(random_links()), "cfg")
        self.assertEqual(self.hmc(text, "--dry-run", start="cfg")["extents"], [4, 6, 2, 8])
        self.hmc(QUENCHED, trajectories=1)
        self.assert_fails("beta was 6", "hmc", self.run_file(QUENCHED, beta=5.9), "--dry-run")


class TimeLimit(HmcTest):
    def test_the_status_says_whether_to_resubmit(self):
        endless = self.run_command("hmc", self.run_file(QUENCHED, trajectories=10**6), "--time-limit", "0:00:03")
        self.assertEqual(endless.returncode, 3, endless.stderr)
        count = len(self.history()) + 2
        self.assertEqual(self.hmc(QUENCHED, "--time-limit", "1-12:00:00", trajectories=count)["trajectories"], count)
        self.hmc(QUENCHED, "--time-limit", "1.5h", trajectories=count, output="whole")
        self.assert_same_chain("out", "whole")

    def test_a_job_that_would_be_resubmitted_for_ever_fails(self):
        self.assert_fails("no room for a trajectory", "hmc", self.run_file(QUENCHED), "--time-limit", "1e-6s")

    def test_a_time_that_could_mean_two_things_is_refused(self):
        for time in ("30", "12:00", "0:00:00", "-1h", "h", "", "1:-2:00"):
            self.assert_fails("--time-limit", "hmc", self.run_file(QUENCHED), "--time-limit", time, status=2)


class Processor(HmcTest):
    def test_one_that_lacks_the_instructions_gets_one_message(self):
        version = self.run_command("--version").stdout
        self.assertRegex(version, r"^trefoil [\d.]+\nKokkos [\d.]+, on \w+\n")
        if " avx" not in version or not shutil.which("qemu-x86_64") or "ASAN_OPTIONS" in os.environ:
            self.skipTest("it needs a build with AVX and without sanitizers, and qemu-x86_64")
        old = ["qemu-x86_64", "-cpu", "Nehalem"]
        self.assertEqual(self.run_command("--version", wrapper=old).stdout, version)
        self.assert_fails("this build needs the instructions", "force", "--out", self.file(b"x"), wrapper=old)


if __name__ == "__main__":
    unittest.main()
