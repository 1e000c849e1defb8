"""A fault on the second of two ranks alone ends both, with status 1 and one message."""

import os
import shlex
import shutil
import subprocess
import unittest

import numpy as np

from support import EXTENTS, CommandTest, nersc, random_links

SPLIT = ["--ranks", "1,1,1,2"]


class Faults(CommandTest):
    def assert_both_end(self, pattern, arguments, second_arguments=None, second_wrapper=()):
        *launcher, count = shlex.split(os.environ["MPIEXEC"])
        first = [count, 1, os.environ["TREFOIL"], *arguments, *SPLIT]
        second = [count, 1, *second_wrapper, os.environ["TREFOIL"], *(second_arguments or arguments), *SPLIT]
        done = subprocess.run([*launcher, *map(str, [*first, ":", *second])], capture_output=True, text=True,
                              timeout=120, stdin=subprocess.DEVNULL)
        self.assertEqual((done.returncode, done.stdout), (1, ""), done.stderr)
        self.assertEqual(done.stderr.count("trefoil: "), 1, done.stderr)
        self.assertRegex(done.stderr, pattern)

    def test_a_file_that_one_rank_cannot_read(self):
        self.assert_both_end("No such file", ["info", self.file(nersc(random_links()))], ["info", self.folder / "none"])

    def test_a_nan_in_one_block(self):
        links = random_links()
        links[6, 1, 5, 2, 0, 1, 1] = np.nan
        self.assert_both_end("at site 2,5,1,6: .* not a finite number", ["info", self.file(links)])

    def test_a_singular_clover_term_in_one_block(self):
        # One leaf of a quarter turn gives K the eigenvalues +-1/4, on sites at t = 4, 5 and 6.
        links = np.tile(np.eye(3, dtype=complex), (*EXTENTS[::-1], 4, 1, 1))
        links[5, 0, 0, 0, 0] = np.diag([1j, -1j, 1])
        self.assert_both_end(r"singular at site \d,\d,\d,[456]",
                             ["force", "--gauge", self.file(links), "--kappa", 0.125, "--csw", 32])

    def test_an_allocation_that_fails_on_one_rank(self):
        limit = ["prlimit", f"--data={2**29}"]
        probe = [*limit, os.environ["TREFOIL"], "force", "--extents", "2,2,2,2"]
        report = subprocess.run(probe, capture_output=True, text=True).stdout if shutil.which(limit[0]) else ""
        if "Serial" not in report:
            self.skipTest("needs prlimit, and a serial build that runs within the limit")
        self.assert_both_end("rank 1 cannot allocate 637009920 bytes for gauge field",
                             ["force", "--extents", "48,48,48,32"], second_wrapper=limit)


if __name__ == "__main__":
    unittest.main()
