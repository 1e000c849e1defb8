"""The tables [[measure]] of a run file, trefoil measure, and the report."""

import re
import shutil
import unittest
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from hmc_support import QUENCHED, HmcTest

SMALL = QUENCHED.replace("[4, 4, 4, 8]", "[2, 2, 2, 8]")
QUARKS = SMALL + '[[action]]\nkind = "two_flavours"\nkappa = 0.1\ncsw = 1\n'
REGULARISED = QUARKS + 'regularisation = { kind = "first", mu = 0.3 }\n'
DEFAULTS = "[[measure]]\n"
FILES = ["flow.csv", "mesons.csv", "spectrum.csv"]


class MeasuredChains(HmcTest):
    def table(self, name, output="out"):
        return np.genfromtxt(self.folder / output / "measurements" / f"{name}.csv", delimiter=",", names=True, ndmin=1)

    def assert_same_results(self, a, b):
        for name in FILES:
            self.assertEqual(*((self.folder / output / "measurements" / name).read_text() for output in (a, b)))

    def test_measuring_leaves_the_chain_and_can_be_done_later(self):
        during = self.hmc(QUARKS + DEFAULTS, output="during")
        self.hmc(QUARKS)
        self.assert_same_chain("out", "during")
        self.assertFalse((self.folder / "out" / "measurements").exists())
        later = self.result("measure", self.run_file(QUARKS + DEFAULTS))
        self.assert_same_results("out", "during")
        for key in ("plaquette", "pion_mass", "pcac_mass", "lowest_eigenvalue", "squared_charge"):
            self.assertEqual(later[key], during[key])
        self.assertEqual(set(self.table("mesons")["trajectory"]), {4, 6})

        record = self.folder / "out" / "measurements" / "measurements.record"
        before = record.read_bytes()
        self.result("measure", self.folder / "run.toml")
        self.assertEqual(record.read_bytes(), before)
        links = self.folder / "out" / "cfg_000006.lime"
        alone = self.result("spectrum", "--gauge", links, "--kappa", 0.1, "--csw", 1)["eigenvalues"][0]
        self.assertAlmostEqual(self.table("spectrum")["eigenvalue"][-1] / alone, 1, delta=1e-5)

    def test_after_kills_none_is_lost_or_doubled(self):
        text = QUARKS + DEFAULTS + "every = 1\n"
        self.hmc(text, output="whole", trajectories=9)
        for after in (2, 4, 5):
            run = self.start(self.run_file(text, trajectories=9), after)
            run.kill()
            run.wait()
        self.hmc(text, trajectories=8)
        record = self.folder / "out" / "measurements" / "measurements.record"
        record.write_bytes(record.read_bytes()[:-20])
        self.hmc(text, trajectories=9)
        self.assert_same_results("out", "whole")

    def test_a_failure_is_recorded_and_a_missing_factor_leaves_no_average(self):
        limited = REGULARISED + '[[measure]]\nkind = "reweighting"\nevery = 3\nmax_iterations = 2\n'
        result = self.hmc(limited)
        self.assertEqual(result["trajectories"], 6)
        self.assertIn("has failed after trajectory 3", result["stderr"])
        self.assertIsNone(result["plaquette"])
        self.assertIn("missing", result["plaquette_reason"])
        self.assertIn("has failed 3 times", " ".join(result["warnings"]))

        result = self.result("measure", self.run_file(REGULARISED))
        factors = self.table("reweighting")
        self.assertEqual(list(factors["trajectory"]), [3, 4, 6])
        plaquettes = [self.history()[int(n) - 1]["plaquette"] for n in factors["trajectory"]]
        self.assertAlmostEqual(result["plaquette"], np.average(plaquettes, weights=np.exp(factors["log_factor"])))
        counted = [row["plaquette"] for row in self.history()[2:]]
        self.assertAlmostEqual(result["unweighted_plaquette"], np.mean(counted))

    def test_weights_outlast_other_options_and_a_lost_history(self):
        text = REGULARISED + '[[measure]]\nkind = "spectrum"\nevery = 1\n'
        before = self.hmc(text)["plaquette"]
        text += '[[measure]]\nkind = "reweighting"\nsources = 8\n'
        self.assertEqual(self.result("measure", self.run_file(text))["plaquette"], before)
        for name in ("history.csv", "checkpoint.record"):
            (self.folder / "out" / name).unlink()
        self.assertAlmostEqual(self.hmc(text, trajectories=7)["plaquette"], self.history()[-1]["plaquette"])

    def test_a_short_curve_does_not_take_the_scales_from_the_others(self):
        text = QUENCHED.replace("[4, 4, 4, 8]", "[4, 4, 4, 4]") + '[[measure]]\nkind = "flow"\n'
        text = text.replace("steps = 3", "steps = 6")
        result = self.hmc(text, trajectories=100, thermalisation=0, length=1, beta=5.6)
        table = self.table("flow")
        ends = [table["time"][table["trajectory"] == n].max() for n in np.unique(table["trajectory"])]
        self.assertEqual(ends, sorted(ends))
        self.assertLess(ends[0], result["t0"])
        self.assertLess(result["t0"], ends[-1])

    def test_masses_keep_clear_of_a_boundary_and_of_a_wrong_formula(self):
        mesons = '[[measure]]\nkind = "mesons"\nkappa = 0.1\n'
        text = SMALL.replace("[lattice]", '[lattice]\nboundary = "open"') + mesons + "site = [0, 0, 0, 4]\n"
        result = self.hmc(text)
        pp = self.table("mesons")["pp"].reshape(-1, 8).mean(axis=0)
        self.assertAlmostEqual(result["pion_mass"], np.log(pp[1] / pp[2]))
        weights = "weights = { space_plaquette = 2, time_plaquette = 18 }"
        text = re.sub("beta = .*", weights, SMALL) + mesons
        self.assert_fails("needs a space_hop", "hmc", self.run_file(text))
        self.assertIn("anisotropic", self.hmc(text + "space_hop = 1\n", output="flat")["pcac_mass_reason"])

    def test_one_flavour_measures_its_sign_unasked(self):
        result = self.hmc(QUARKS.replace("two_flavours", "one_flavour"), trajectories=4)
        self.assertEqual(list(self.table("reweighting")["sign"]), [1])
        self.assertNotIn("unweighted_plaquette", result)

    def test_other_options_measure_anew_and_keep_the_old_results(self):
        flow = SMALL + '[[measure]]\nkind = "flow"\ntime = 0.04\n'
        self.hmc(flow)
        old = (self.folder / "out" / "measurements" / "flow.csv").read_text()
        result = self.result("measure", self.run_file(flow + "each_slice = true\n", time=0.09))
        self.assertIn("held other results", result["stderr"])
        self.assertEqual((self.folder / "out" / "aside" / "001" / "flow.csv").read_text(), old)
        table = self.table("flow")
        self.assertEqual(table["time"].max(), 0.09)
        np.testing.assert_allclose(sum(table[f"slice_{t:04}_charge"] for t in range(8)), table["charge"], atol=1e-14)

    def test_a_folder_of_the_first_release_is_measured(self):
        stored, out = Path(__file__).parent / "stored", self.folder / "out"
        out.mkdir()
        shutil.copy(stored / "checkpoint.v1", out / "checkpoint")
        shutil.copy(stored / "history.csv", out)
        text = (stored / "run.toml").read_text() + '\n[[measure]]\nkind = "flow"\nevery = 1\n'
        result = self.result("measure", self.run_file(text, output="out"))
        self.assertEqual(set(self.table("flow")["trajectory"]), {result["trajectories"]})

    def test_the_report_has_the_results_and_says_what_is_wrong(self):
        text = SMALL + '[[measure]]\nkind = "flow"\n'
        text += '[[measure]]\nkind = "mesons"\nname = "heavy"\nkappa = [0.08, 0.09]\n'
        result = self.hmc(text, trajectories=120, thermalisation=20, save_every=1, output="<a&b>")
        pp = self.table("heavy", "<a&b>")["pp"].reshape(-1, 8).mean(axis=0)
        folded, masses = (pp + np.roll(pp[::-1], 1)) / 2, np.linspace(1, 4, 300001)
        effective = [np.interp(folded[t] / folded[t + 1], np.cosh(masses * (4 - t)) / np.cosh(masses * (3 - t)), masses)
                     for t in (2, 3)]
        self.assertAlmostEqual(result["heavy_pion_mass"], np.mean(effective), delta=1e-6)
        page = ElementTree.parse(self.folder / "<a&b>" / "report.html")
        self.assertEqual(page.find("head/title").text, "<a&b>")
        self.assertEqual(len(page.findall(".//{*}svg")), 6)
        self.assertIn("heavy_pion_mass", [cell.text for cell in page.iter("td")])
        self.assertEqual([item.text for item in page.iter("li")], result["warnings"])
        self.assertIn("topology is frozen", " ".join(result["warnings"]))
        spiky = self.hmc(SMALL, steps=1, length=3, output="spiky")
        self.assertIn("Delta H has spikes", " ".join(spiky["warnings"]))

    def test_a_tuned_file_keeps_the_tables(self):
        for text in (QUARKS + DEFAULTS, 'measure = [{ kind = "flow", time = 0.01 }]\n' + QUARKS):
            self.hmc(text, trajectories=4)
            self.result("tune", self.run_file(text), "--out", self.folder / "tuned.toml", "--trajectories", 1)
            self.assertEqual(self.result("hmc", self.folder / "tuned.toml")["stderr"], "")
            self.assertEqual(set(self.table("flow")["trajectory"]), {4, 6})
            shutil.rmtree(self.folder / "out")

    def test_faults_name_their_line_before_any_work(self):
        for table, text in [
            ('kind = "meson"', 'line 26: kind cannot be "meson"; the nearest is "mesons"'),
            ('kind = "mesons"', "line 25: measure needs a kappa"),
            ('kind = "flow"\ncount = 3', 'line 27: measure has no key "count"'),
            ('kind = "flow"\nname = "../x"', "line 27: name must have"),
            ('kind = "flow"\nstep = 0.5', "line 27: step is 0.5"),
            ('kind = "flow"\n[[measure]]', "line 27: measure is the second with the name flow"),
            ('kind = "mesons"\nkappa = 0.1\nplateau = [2, 4]', "line 28: plateau goes beyond 3"),
            ('kind = "spectrum"\nkappa = 0.1\ncount = 97', "line 28: count must be a whole number from 1 to 96"),
            ('kind = "reweighting"', "line 26: kind is reweighting, but"),
            ('kind = "mesons"\nkappa = 0.1\nchannels = ["pion"]', "line 28: channels must be like"),
        ]:
            self.assert_fails(text, "hmc", self.run_file(SMALL + DEFAULTS + table))
        self.assert_fails("no chain to measure", "measure", self.run_file(SMALL))
        self.assertFalse((self.folder / "out").exists())


if __name__ == "__main__":
    unittest.main()
