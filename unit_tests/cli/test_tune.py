"""trefoil tune, chains that tune themselves, and the keys of splits."""

import os
import tomllib
import unittest

import numpy as np

from hmc_support import QUENCHED, HmcTest

PHYSICS = """[lattice]
extents = [4, 2, 2, 4]
start = "hot"

[run]
trajectories = 16
seed = 1
thermalisation = 12
output = "out"
save_every = 4

[[action]]
kind = "gauge"
beta = 5.6

[[action]]
kind = "two_flavours"
kappa = 0.13
csw = 1.2
"""

STRANGE = """
[[action]]
kind = "one_flavour"
kappa = 0.12
csw = 1.2
"""


class Tune(HmcTest):
    def tune(self, text, *arguments, out="tuned.toml", ranks=1, **values):
        """Returns the report and the tuned file."""
        result = self.result("tune", self.run_file(text, **values), "--out", self.folder / out, *arguments, ranks=ranks)
        return result, tomllib.loads((self.folder / out).read_text())

    def test_it_writes_a_whole_file_whose_chain_meets_the_forecast(self):
        self.hmc(PHYSICS + STRANGE, trajectories=20, thermalisation=21)
        before = {path: path.read_bytes() for path in (self.folder / "out").iterdir() if path.is_file()}
        result, tuned = self.tune(PHYSICS + STRANGE, "--verbose", trajectories=120, thermalisation=20)
        self.assertEqual(before, {path: path.read_bytes() for path in before})
        self.assertEqual(result["links"], "in equilibrium")
        self.assertGreaterEqual(result["acceptance"], 0.8)
        self.assertGreater(result["seconds"], 0)
        self.assertIn("estimating the spectrum", result["stderr"])  # later lines depend on the clock
        for level in tuned["level"]:
            self.assertEqual(level.keys(), {"integrator", "steps"})
        for action in tuned["action"][1:]:
            self.assertLessEqual({"level", "solver", "even_odd", "force_tolerance", "action_tolerance"}, action.keys())
        self.assertIn("force_range", tuned["action"][2])

        self.result("hmc", self.folder / "tuned.toml")
        rows = self.history()[20:]
        self.assertEqual(len(rows), 100)
        self.assertAlmostEqual(np.mean([min(1, np.exp(-row["delta_h"])) for row in rows]), result["acceptance"],
                               delta=0.1)

    def test_it_keeps_what_is_fixed(self):
        fixed = PHYSICS + 'hasenbusch_mu = [0.25]\nsolver = "bicgstab"\nforce_tolerance = 3e-8\nlevel = [0, 1]\n'
        fixed += '[[level]]\nintegrator = "leapfrog"\n[[level]]\nsteps = 3\n'
        _, tuned = self.tune(fixed, "--trajectories", 2, ranks=2)
        given = tomllib.loads(fixed)
        for name in ("level", "action"):
            self.assertEqual(len(tuned[name]), len(given[name]))
        for ours, theirs in zip(*([file["lattice"], file["run"], *file["level"], *file["action"]]
                                  for file in (given, tuned))):
            self.assertEqual({key: theirs[key] for key in ours}, ours)
        self.assertFalse((self.folder / "out").exists())

    def test_far_from_equilibrium_it_says_so_and_is_safe(self):
        result, _ = self.tune(PHYSICS, "--trajectories", 3, start="cold", trajectories=4)
        self.assertEqual(result["links"], "far from equilibrium")
        self.assertIn("far from equilibrium", result["stderr"])
        self.assertIn("far from equilibrium", (self.folder / "tuned.toml").read_text())
        self.result("hmc", self.folder / "tuned.toml")
        self.assertLess(max(abs(row["delta_h"]) for row in self.history()), 0.5)

    def test_paths_keep_their_meaning_in_another_folder(self):
        gauge = PHYSICS[:PHYSICS.rindex("[[action]]")]
        self.result("heatbath", "--extents", "4,2,2,4", "--beta", 5.6, "--sweeps", 9,
                    "--out", self.folder / "a 'b\" #ü.lime")
        (self.folder / "files").mkdir()
        _, tuned = self.tune(gauge.replace('"hot"', '"a \'b\\" #ü.lime"'), "--trajectories", 2, out="files/t.toml")
        self.assertEqual(os.path.normpath(tuned["lattice"]["start"]), "../a 'b\" #ü.lime")
        self.result("hmc", self.folder / "files" / "t.toml")
        self.assertEqual(len(self.history()), 16)

    def test_faults(self):
        run = self.run_file(PHYSICS)
        self.assert_fails("--out", "tune", run, status=2)
        self.assert_fails("--out", "tune", run, "--out", run, status=2)
        self.assert_fails("--acceptance", "tune", run, "--out", self.folder / "t", "--acceptance", 80, status=2)
        coarse = self.run_file(PHYSICS + '[[level]]\nintegrator = "leapfrog"\nsteps = 1\n')
        self.assert_fails("the steps that are fixed are unstable", "tune", coarse, "--out", self.folder / "t")
        self.assertFalse((self.folder / "t").exists())
        self.hmc(QUENCHED)
        for name in ("checkpoint", "checkpoint.record"):
            out = self.folder / "out" / name
            self.assert_fails("the chain needs that file", "tune", run, "--out", out, "--overwrite")


class SelfTuning(HmcTest):
    def test_a_chain_tunes_in_stages_and_is_the_same_however_it_is_cut(self):
        self.hmc(PHYSICS, output="whole")
        for trajectories in (0, 4, 7, 12, 13, 16):
            self.hmc(PHYSICS, trajectories=trajectories)
        self.assert_same_chain("out", "whole")
        self.assertEqual(sorted(path.name for path in (self.folder / "out").glob("tuned_*")),
                         [f"tuned_{number:06}.toml" for number in (0, 4, 12)])

        # The last stage holds for good, and its file goes on with the same chain.
        self.hmc(PHYSICS, output="whole", trajectories=18)
        stored = self.folder / "out" / "tuned_000012.toml"
        stored.write_text(stored.read_text().replace("trajectories = 13", "trajectories = 18"))
        self.result("hmc", stored)
        self.assert_same_chain("out", "whole")

    def test_a_rough_stage_never_samples(self):
        self.hmc(PHYSICS, trajectories=3)
        self.hmc(PHYSICS, trajectories=5, thermalisation=2)
        self.assertEqual(sorted(path.name for path in (self.folder / "out").glob("tuned_*")),
                         ["tuned_000000.toml", "tuned_000003.toml"])


class Splits(HmcTest):
    SPLIT = QUENCHED + STRANGE + """hasenbusch_schur_mu = [1.5]
level = [0, 1]
pseudofermions = [2, 1]
force_range = [0.01, 4]
force_accuracy = [1e-4, 1e-5]
force_tolerance = [1e-11, 1e-12]

[[action]]
kind = "two_flavours"
kappa = 0.125
csw = 1.2
hasenbusch_schur_mu = [0.5, 2]
force_tolerance = 1e-11
"""

    def test_each_piece_has_its_solver_and_they_agree(self):
        small = {"trajectories": 1, "length": 0.1, "steps": 1, "extents": [4, 2, 2, 4]}
        by_cg = self.hmc(self.SPLIT, output="cg", **small)
        self.assertEqual([term["name"] for term in by_cg["terms"]][:6],
                         ["rational1", "ratio1", "ratio2", "heavy", "gauge", "rational2"])
        mixed = self.SPLIT.replace("level = [0, 1]", 'level = [0, 1]\nsolver = ["multigrid", "cg"]')
        mixed += 'solver = ["multigrid", "gcr", "cg"]\nmultigrid = { blocks = [2, 2, 2, 2], vectors = 4 }\n'
        self.hmc(mixed, ranks=2, **small)
        (first,), (second,) = self.history("cg"), self.history()
        self.assertAlmostEqual(first["delta_h"], second["delta_h"], delta=1e-8)
        self.assertNotEqual(first["iterations"], second["iterations"])
        self.assertEqual(self.hmc(self.SPLIT, output="cg", **small)["stderr"], "")

    def test_faults_name_their_line(self):
        for old, new, text in [
            ("force_range = [0.01, 4]", "", "line 34: force_accuracy needs a force_range or a range"),
            ("[2, 1]", "[2, 1, 1]", "line 32: pseudofermions must be a list of 2"),
            ("[0.5, 2]", "[2, 0.5]", "line 41: hasenbusch_schur_mu must rise"),
            ("[0.5, 2]", '[0.5, 2]\neven_odd = "symmetric"', 'line 41: hasenbusch_schur_mu needs even_odd = "asym'),
            ("[1.5]", '[1.5]\nsolver = "bicgstab"', "line 31: solver must be"),
            ("[1.5]", '[1.5]\nsolver = "multigrid"\nmu = 0.1', 'line 31: solver can be "multigrid" for one flavour'),
        ]:
            self.assert_fails(text, "hmc", self.run_file(self.SPLIT.replace(old, new)))
        self.assert_fails("level needs [[level]] tables", "hmc", self.run_file(PHYSICS + "level = 1\n"))


if __name__ == "__main__":
    unittest.main()
