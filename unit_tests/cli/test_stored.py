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

    def continued(self, history, checkpoint="checkpoint.v1"):
        """Returns the command that continues a folder with that history."""
        out = self.folder / "out"
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        shutil.copy(STORED / checkpoint, out / "checkpoint")
        (out / "history.csv").write_bytes(history)
        unseeded = (STORED / "run.toml").read_text().replace("seed = 7\n", "").replace("ies = 4", "ies = 2")
        return "hmc", self.file(unseeded.encode(), "run.toml")

    def test_the_history_is_read_as_people_save_it(self):
        clean = (STORED / "history.csv").read_text()
        header, *rows = lines = clean.splitlines()
        notes = ["Notes", '"hot, and\n""odd"""', ""]
        for name, text in {
            "sorted": "\n".join([header, *rows[::-1]]),
            "sorted with its header": "\n".join(lines[::-1]),
            "semicolons and decimal commas": clean.replace(",", ";").replace(".", ","),
            "quoted decimal commas": '"' + clean.strip().replace(",", '","').replace("\n", '"\n"').replace(".", ",")
            + '"',
            "tabs": clean.replace(",", "\t"),
            "a title": "Run 7,,,,,,,\n2026,,,,,,,\n" + clean,
            "empty rows and a total": "\n".join([header, rows[0], ",,,,,,,", "", rows[1], "mean,0.25,,,,,,"]),
            "an index": "\n".join(f"{index},{line}" for index, line in zip(["", 0, 1], lines)),
            "notes": "\n".join(f"{line},{note}" for line, note in zip(lines, notes)),
            "a byte-order mark and CRLF": "\ufeff" + clean.replace("\n", "\r\n").title(),
            "a repeated row and a cut one": clean + rows[0] + "\n3,0.3\0\0",
        }.items():
            with self.subTest(name):
                self.assertEqual(self.result(*self.continued(text.encode()))["seed"], 7)
                self.assertEqual((self.folder / "out" / "history.csv").read_text(), clean)
                self.assertEqual((self.folder / "out" / "aside" / "001" / "history.csv").read_bytes(), text.encode())

    def test_a_history_that_is_unclear_is_refused_and_kept(self):
        clean = (STORED / "history.csv").read_text()
        for cause, content in [
            ("UTF-16", clean.encode("utf-16")),
            ("more than 1000 columns", (clean + "," * 10**7).encode()),
            ('iterations is "3e999" in the row of trajectory "1"', clean.replace(",300,", ",3e999,").encode()),
            ("two different rows for trajectory 1", clean.replace("\n2,", "\n1,").encode()),
            ("more numbers than the header", clean.replace(".", ",").encode()),
        ]:
            self.assert_fails(cause, *self.continued(content))
            self.assertTrue((self.folder / "out" / "history.csv").read_bytes() == content)

    def test_rows_beyond_the_checkpoint_are_not_dropped(self):
        later = (STORED / "history.csv").read_bytes() + b"3,0.5,0.1,1,300,2.5,0.5,0.25\n"
        self.assertEqual(self.result(*self.continued(later))["stderr"], "")
        self.assertIn("aside", self.result("hmc", shutil.copy(STORED / "run.toml", self.folder))["stderr"])
        self.assertEqual((self.folder / "out" / "aside" / "001" / "history.csv").read_bytes(), later)

    def test_a_chain_that_had_not_begun_gets_the_numbers_that_it_would_have_had(self):
        self.continued(b"", "checkpoint_at_0.v1")
        shutil.copy(STORED / "checkpoint.v1", self.folder / "start")
        text = (self.folder / "run.toml").read_text().replace('"hot"', '"start"')
        for trajectories in (0, 1):
            result = self.result("hmc", self.file(text.replace("ies = 2", f"ies = {trajectories}").encode()))
        self.assertEqual(result["seed"], 1)
        row = next(csv.DictReader((self.folder / "out" / "history.csv").read_text().splitlines()))
        self.assertAlmostEqual(float(row["plaquette"]), 0.3210366672696165, delta=1e-8)  # as Trefoil 1.0 gave it

    def test_the_vectors_are_read_whole(self):
        saved = self.folder / "vectors"
        self.result("solve", "--gauge", STORED / "checkpoint.v1", "--kappa", 0.1, "--point", "0,0,0,0", "--solver",
                    "multigrid", "--block", "2,2,2,1", "--load-vectors", STORED / "vectors.v1", "--save-vectors", saved)
        found, expected = (np.fromfile(path, "<c8", offset=32 + 2 * 8) for path in (saved, STORED / "vectors.v1"))
        np.testing.assert_allclose(found, expected, atol=1e-4)  # a GPU keeps them in 16 bits


class Version2(CommandTest):
    def test_the_checkpoint_and_the_record_continue_their_chain(self):
        """The chain started from checkpoint.v1 as a gauge file, so its key is not its seed."""
        out = self.folder / "out"
        out.mkdir()
        shutil.copy(STORED / "checkpoint.v2", out / "checkpoint")
        shutil.copy(STORED / "record.v1", out / "checkpoint.record")
        shutil.copy(STORED / "checkpoint.v1", self.folder / "start")
        text = (STORED / "run.toml").read_bytes().replace(b'"hot"', b'"start"')
        self.assertEqual(self.result("hmc", self.file(text))["stderr"], "")
        self.result("hmc", self.file(text.replace(b'"out"', b'"unbroken"')))
        np.testing.assert_allclose(*(np.loadtxt(self.folder / name / "history.csv", delimiter=",", skiprows=1,
                                                usecols=(0, 1, 3)) for name in ("out", "unbroken")), rtol=1e-8)


if __name__ == "__main__":
    unittest.main()
