"""The run files that Trefoil ships."""

import unittest
from pathlib import Path

from hmc_support import HmcTest

RUNS = Path(__file__).parents[2] / "examples" / "runs"


class Ensembles(HmcTest):
    def test_the_shipped_files_run(self):
        paths = sorted(RUNS.glob("*.toml"))
        self.assertEqual(len(paths), 9)
        for path in paths:
            self.hmc(path.read_text(), trajectories=1, output=path.stem)
            self.assertLess(abs(self.history(path.stem)[0]["delta_h"]), 3, path)

    def test_the_production_files_run_at_a_small_size(self):
        paths = sorted(RUNS.glob("production/*.toml"))
        self.assertEqual(len(paths), 5)
        for path in paths:
            result = self.hmc(path.read_text(), extents=[2, 2, 2, 4], length=0.2, trajectories=2, output=path.stem)
            self.assertLess(max(abs(row["delta_h"]) for row in self.history(path.stem)), 1, path)
            self.assertEqual("unweighted_plaquette" in result, path.stem in ("cls", "exponential"))

    def test_short_runs_give_the_published_plaquettes(self):
        # The bounds are four errors or more: those of long runs, scaled to these numbers of trajectories.
        for name, count, published, bound in [("clover", 300, 0.5905, 0.0042), ("twisted", 600, 0.6245, 0.0033)]:
            result = self.hmc((RUNS / f"{name}.toml").read_text(), trajectories=100 + count, output=name)
            self.assertAlmostEqual(result["plaquette"], published, delta=bound)
            self.assertAlmostEqual(result["exp_minus_delta_h"], 1, delta=3 * result["exp_minus_delta_h_error"])


if __name__ == "__main__":
    unittest.main()
