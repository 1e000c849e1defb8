"""Runs the commands and the programs of the manual's lessons, as they stand there."""

import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from support import CommandTest

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    found = re.findall(f"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)
    assert found, f"{page} has no {language}"
    return "\n".join(found)


class Lessons(CommandTest):
    def execute(self, *command, **environment):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, env=os.environ | environment)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def test_the_first_ensemble_and_python(self):
        page = "first-ensemble.md"
        (self.folder / "first.toml").write_text(blocks(page, "toml"))
        path = f"{Path(os.environ['TREFOIL']).parent}:{os.environ['PATH']}"
        printed = self.execute("sh", "-ec", blocks(page, "sh"), PATH=path)
        shown = {name: float(value) for name, value in re.findall(r"(\w+) +(.+)", blocks(page, "text"))}
        for name in ("plaquette", "pion_mass", "exp_minus_delta_h"):
            value = float(re.search(f"^{name} +(.+)", printed, re.MULTILINE)[1])
            self.assertAlmostEqual(value, shown[name], delta=6 * shown[f"{name}_error"], msg=name)
        for name in ("report.html", "history.csv", "tuned_000040.toml"):
            self.assertTrue((self.folder / "first" / name).exists(), name)

        shutil.copy(self.folder / "first" / "cfg_000350.lime", self.folder / "cfg.lime")
        self.assertIn("Estimate(mean=0.4", self.execute(sys.executable, "-B", "-c", blocks("python.md", "python")))
        self.assertTrue((self.folder / "pion.png").exists())

    def test_the_first_force(self):
        page = "first-force.md"
        prefix = str(self.folder / "trefoil")
        self.execute("cmake", "--install", os.environ["BUILD"], "--prefix", prefix)
        (self.folder / "CMakeLists.txt").write_text(blocks(page, "cmake"))
        (self.folder / "driver.c").write_text(blocks(page, "c"))
        printed = self.execute("sh", "-ec", blocks(page, "sh"), CMAKE_PREFIX_PATH=prefix)
        self.assertLess(float(re.search("relative error (.+)", printed)[1]), 1e-6)


if __name__ == "__main__":
    unittest.main()
