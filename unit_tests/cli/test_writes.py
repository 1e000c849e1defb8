"""No file is replaced by one that is not whole, and no configuration without being asked."""

import gzip
import unittest

import numpy as np

from hmc_support import QUENCHED, HmcTest
from support import CommandTest, ildg, milc, nersc, random_links, with_faults
from test_convert import openqcd

U = random_links()


class FailedWrites(HmcTest):
    def test_a_range_that_is_not_written_leaves_the_earlier_file(self):
        path, out = self.file(U), self.file(b"earlier", "out")
        for form, byte, grid, more in [("ildg", 100000, "2,1,1,1", {}), ("npy", 150000, "1,1,1,2", {}),
                                       ("npy", 100000, "2,1,1,1", {"UNNOTICED": 1}),
                                       ("nersc", 5, "1,1,1,2", {"UNNOTICED": 1})]:
            with self.subTest(form, byte=byte, **more):
                self.assert_fails("cannot write it", "convert", path, out, "--format", form, "--ranks", grid, ranks=2,
                                  wrapper=with_faults(BYTE=byte, **more))
                self.assertEqual((out.read_bytes(), sorted(self.folder.iterdir())), (b"earlier", [path, out]))

    def test_a_checkpoint_that_is_not_written_leaves_the_earlier_one(self):
        self.hmc(QUENCHED, trajectories=2)
        earlier = (self.folder / "out" / "checkpoint").read_bytes()
        self.assert_fails("cannot write it", "hmc", self.run_file(QUENCHED), "--ranks", "2,1,1,1", ranks=2,
                          wrapper=with_faults(BYTE=100000))
        self.assertTrue((self.folder / "out" / "checkpoint").read_bytes() == earlier)
        self.assertEqual(self.hmc(QUENCHED, trajectories=3)["trajectories"], 3)


class LargeWrites(CommandTest):
    def test_each_rank_writes_a_time_slice_in_one_piece(self):
        path, out, log = self.file(U), self.folder / "out", self.folder / "log"
        done = self.run_command("convert", path, out, "--format", "npy", "--ranks", "2,3,1,1", ranks=6,
                                wrapper=with_faults(LOG=log), yielding=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertTrue(np.array_equal(np.load(out), U))
        self.assertEqual(sorted(map(int, log.read_text().split()))[1:], [U[0].nbytes // 6] * 6 * len(U))


class Overwriting(CommandTest):
    def commands(self, out):
        operator = ["--gauge", self.file(U, "in"), "--kappa", 0.05, "--tolerance", 1e-3]
        source = ["--source", self.file(np.ones((*U.shape[:4], 4, 3)), "b")]
        return [["force", *operator, "--out", out], ["solve", *operator, *source, "--out", out],
                ["convert", operator[1], out, "--format", "milc"],
                ["heatbath", "--extents", "2,2,2,2", "--beta", 6, "--sweeps", 1, "--out", out],
                ["solve", *operator, *source, "--solver", "multigrid", "--vectors", 2, "--save-vectors", out]]

    def test_each_command_refuses_unless_told(self):
        for command in self.commands(self.folder / "out"):
            with self.subTest(command[0]):
                out = self.file(ildg(U), "out")
                self.assert_fails("--overwrite", *command, status=2)
                self.assertTrue(out.read_bytes() == ildg(U))
                if "multigrid" not in command:
                    self.result(*command, "--overwrite")
                    self.assertFalse(out.read_bytes() == ildg(U))

    def test_each_kind_of_configuration_is_known(self):
        for content in [nersc(U), b"\xef\xbb\xbf\n" + nersc(U), milc(U)[:-1], openqcd(U), gzip.compress(milc(U)), U,
                        np.asfortranarray(U), U.reshape(-1, 3, 3)]:
            self.assert_fails("--overwrite", "force", "--out", self.file(content), status=2)

    def test_other_outputs_are_replaced(self):
        out = self.file(b"a note of some length, and no gauge field", "out")
        force, solve, *_ = self.commands(out)
        for command, shape in [(force, U.shape), (solve, (*U.shape[:4], 4, 3)), (force, U.shape)]:
            self.result(*command)
            self.assertEqual(np.load(out).shape, shape)


if __name__ == "__main__":
    unittest.main()
