"""Gauge files that other codes wrote. They are not part of the repository: SAMPLES names their folder."""

import json
import os
import sys
import unittest
from pathlib import Path

from support import CommandTest, commas

FOLDER = Path(os.environ["SAMPLES"])
SKIPPED = 77


class Samples(CommandTest):
    def test_each_file_matches_the_manifest(self):
        for sample in json.loads((FOLDER / "manifest.json").read_text()):
            with self.subTest(sample["file"]):
                command = ["info", FOLDER / sample["file"]]
                if sample["format"] in ("openqcd", "ddalphaamg"):
                    self.assert_fails("not recognised", *command)
                    continue
                if sample["checksum"] == "wrong":
                    self.assert_fails("wrong checksum", *command)
                    command.append("--ignore-checksum")
                info = self.result(*command, "--extents", commas(sample["extents"]), ranks=2)
                for key in ("format", "extents", "precision", "checksum"):
                    self.assertEqual(info[key], sample[key])
                for key in ("plaquette", "link_trace"):
                    self.assertAlmostEqual(info[key], sample[key], delta=1e-13)

    def test_the_force_near_the_critical_mass(self):
        result = self.result("force", "--gauge", FOLDER / "beta6_8888.milc", "--kappa", 0.134, "--csw", 1.769,
                             "--check", ranks=2)
        self.assertLess(result["derivative_error"], 1e-7)


if __name__ == "__main__":
    if not FOLDER.is_dir():
        print(f"skipped: there is no folder {FOLDER}")
        sys.exit(SKIPPED)
    unittest.main()
