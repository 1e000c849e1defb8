"""Files of every format version keep opening. Never write those in stored/ anew: add one for each new version."""

import csv
import shutil
import unittest
from pathlib import Path

import numpy as np

from support import CommandTest

STORED = Path(__file__).parent / "stored"


class Version1(CommandTest):
    def test_the_checkpoint_continues_its_chain(self):
        out = self.folder / "out"
        out.mkdir()
        shutil.copy(STORED / "checkpoint.v1", out / "checkpoint")
        shutil.copy(STORED / "history.csv", out)
        self.assertEqual(self.result("hmc", shutil.copy(STORED / "run.toml", self.folder))["trajectories"], 4)
        history = (out / "history.csv").read_text()
        self.assertTrue(history.startswith((STORED / "history.csv").read_text()))
        self.result("hmc", self.file((STORED / "run.toml").read_bytes().replace(b'"out"', b'"unbroken"')))
        plaquettes = [[float(row["plaquette"]) for row in csv.DictReader(text.splitlines())]
                      for text in (history, (self.folder / "unbroken" / "history.csv").read_text())]
        np.testing.assert_allclose(*plaquettes, rtol=1e-8)

    def test_the_vectors_are_read_whole(self):
        saved = self.folder / "vectors"
        self.result("solve", "--gauge", STORED / "checkpoint.v1", "--kappa", 0.1, "--point", "0,0,0,0", "--solver",
                    "multigrid", "--block", "2,2,2,1", "--load-vectors", STORED / "vectors.v1", "--save-vectors", saved)
        found, expected = (np.fromfile(path, "<c8", offset=32 + 2 * 8) for path in (saved, STORED / "vectors.v1"))
        np.testing.assert_allclose(found, expected, atol=1e-4)  # a GPU keeps them in 16 bits


if __name__ == "__main__":
    unittest.main()
