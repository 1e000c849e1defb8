"""Gauge files that other codes wrote. They are not part of the repository: SAMPLES names their folder."""

import json
import os
import sys
import unittest
from pathlib import Path

import numpy as np

from support import CommandTest, commas

FOLDER = Path(os.environ["SAMPLES"])
SKIPPED = 77


class Samples(CommandTest):
    def test_each_file_matches_the_manifest(self):
        for sample in json.loads((FOLDER / "manifest.json").read_text()):
            with self.subTest(sample["file"]):
                command = ["info", FOLDER / sample["file"]]
                if sample["checksum"] == "wrong":
                    self.assert_fails("wrong checksum", *command)
                    command.append("--ignore-checksum")
                ranks = 2 if sample["extents"][3] % 4 == 0 else 3
                info = self.result(*command, "--extents", commas(sample["extents"]), ranks=ranks)
                for key in ("format", "extents", "precision", "checksum"):
                    self.assertEqual(info[key], sample[key])
                for key in ("plaquette", "link_trace"):
                    self.assertAlmostEqual(info[key], sample[key], delta=1e-13)

    def pion(self, name, *operator):
        return np.array(self.result("solve", "--gauge", FOLDER / name, "--point", "0,0,0,0", "--tolerance", 1e-13,
                                    *operator)["pion"])

    def test_chromas_wilson_pion(self):
        """prop_corr in Chroma's tests/chroma/hadron/mres/mres.out.xml, a 32-bit run."""
        chroma = [0.695079542817612, 0.0371189179171885, 0.00801121181124138, 0.00306581890117901,
                  0.00206155290575518, 0.00306324855903622, 0.00800190487584655, 0.0371176432075916]
        pion = self.pion("weak_2row.nersc", "--kappa", 0.11, "--solver", "bicgstab")
        np.testing.assert_allclose(0.22**2 * pion, chroma, rtol=3e-6)

    def test_cl2qcds_twisted_pion(self):
        """CL2QCD's inverter_test_ref3, whose mu has the opposite sign."""
        cl2qcd = [6.39838341066878e-3, 1.18922612884654e-4, 2.48500477806187e-6, 1.18758214790220e-4]
        pion = self.pion("cl2qcd.ildg", "--kappa", 0.15, "--mu", -4, "--theta", "0,0,0,0")
        np.testing.assert_allclose(0.3**2 * pion / 64, cl2qcd, rtol=1e-10)

    def test_milcs_clover_pion(self):
        """PION_1S_1S in MILC's clover_invert2 test su3_clov.clov.2, from a Gaussian source."""
        r2 = (np.minimum(np.indices((4, 4, 4)), 4 - np.indices((4, 4, 4))) ** 2).sum(axis=0)
        pion, out = 0, self.folder / "x.npy"
        for unit in np.eye(12).reshape(12, 4, 3):
            source = np.zeros((4, 4, 4, 4, 4, 3))
            source[0] = np.exp(-r2 / 1.5**2)[..., None, None] * unit
            self.result("solve", "--gauge", FOLDER / "coulomb.milc", "--kappa", 0.1, "--csw", 1.2, "--theta", "0,0,0,0",
                        "--source", self.file(source), "--out", out, "--solver", "gcr")
            pion += (abs(np.load(out)) ** 2).reshape(4, -1).sum(axis=1)
        np.testing.assert_allclose(pion, [282.1280, 17.83301, 3.974405, 16.84038], rtol=1e-6)

    def test_the_force_near_the_critical_mass(self):
        result = self.result("force", "--gauge", FOLDER / "beta6_8888.milc", "--kappa", 0.134, "--csw", 1.769,
                             "--check", ranks=2)
        self.assertLess(result["derivative_error"], 1e-7)


if __name__ == "__main__":
    if not FOLDER.is_dir():
        print(f"skipped: there is no folder {FOLDER}")
        sys.exit(SKIPPED)
    unittest.main()
