"""trefoil hmc: its chains, its summary and its run files."""

import json
import re
import unittest
from xml.etree import ElementTree

import numpy as np

from hmc_support import DYNAMICAL, QUENCHED, UNSEEDED, HmcTest, note_of
from support import lime_data, nersc, plaquette, random_links, records


class Chains(HmcTest):
    def test_a_chain_is_the_same_however_it_is_cut(self):
        whole = self.hmc(DYNAMICAL, output="whole")
        self.hmc(DYNAMICAL, trajectories=3)
        self.assertEqual(self.hmc(DYNAMICAL)["plaquette"], whole["plaquette"])
        self.assert_same_chain("out", "whole")
        self.assertEqual(self.hmc(DYNAMICAL)["trajectories"], 6)
        self.assertEqual([term["name"] for term in whole["terms"]][:3], ["ratio1", "heavy", "gauge"])
        self.assertAlmostEqual(sum(term["time_share"] for term in whole["terms"]), 1)

        self.hmc(DYNAMICAL, output="moved", trajectories=3)
        self.hmc(DYNAMICAL, "--ranks", "2,1,1,1", ranks=2, output="moved", trajectories=4)
        self.hmc(DYNAMICAL, "--ranks", "1,1,1,2", ranks=2, output="moved", trajectories=5)
        for moved, kept in zip(self.history("moved"), self.history()):
            self.assertAlmostEqual(moved["delta_h"], kept["delta_h"], delta=1e-7)
        self.hmc(DYNAMICAL, output="other", trajectories=1, seed=2)
        self.assertNotEqual(self.history("other")[0], self.history()[0])

    def test_a_failed_solve_stops_the_run_and_saves_its_links(self):
        self.hmc(DYNAMICAL, trajectories=1)
        self.assert_fails("trajectory 2, term ratio1: CG did not converge", "hmc",
                          self.run_file(DYNAMICAL + "max_iterations = 3\n"), ranks=2)
        self.assertEqual(len(self.history()), 1)
        failed = self.result("info", self.folder / "out" / "failed_000002.lime")
        self.assertAlmostEqual(failed["plaquette"], self.history()[0]["plaquette"], delta=1e-14)
        self.assertEqual(self.hmc(DYNAMICAL, trajectories=2)["trajectories"], 2)

    def test_tuning_may_change_and_physics_may_not(self):
        self.hmc(DYNAMICAL, trajectories=0, beta=60, start="cold")
        self.hmc(DYNAMICAL, trajectories=1)
        for text, change in [("beta was 6.0, and is now 5.9", {"beta": 5.9}), ("kappa was 0.1,", {"kappa": 0.11}),
                             ("the seed was 1", {"seed": 2}), ("extents 4,4,4,8", {"extents": [4, 4, 4, 4]})]:
            self.assert_fails(text, "hmc", self.run_file(DYNAMICAL, **change))
        self.assert_fails("the action was", "hmc", self.run_file(QUENCHED))
        self.hmc(DYNAMICAL.replace("[0, 0]", "0"), trajectories=2, steps=2, hasenbusch_mu=[])
        first, second = self.history()
        self.assertLess(first["plaquette"], 0.4)
        self.assertEqual(first.keys() ^ second.keys(), {"force_ratio1", "force_heavy", "force_two_flavours"})

    def test_a_start_file_loses_its_folded_sign_and_must_be_a_gauge_field(self):
        text = QUENCHED.replace("extents = [4, 4, 4, 8]", "")
        links = random_links()
        self.hmc(text, start=self.file(links).name, trajectories=1, output="plain")
        links[-1, ..., 3, :, :] *= -1
        self.hmc(text, start=self.file(links).name, trajectories=1)
        self.assert_same_chain("out", "plain")
        links[-1, ..., 3, :, :] = 0
        self.assert_fails("open boundaries", "hmc", self.run_file(text, start=self.file(links).name, output="open"))


class Seeds(HmcTest):
    def test_a_chain_without_one_draws_its_own_and_keeps_it(self):
        first = self.hmc(UNSEEDED, trajectories=0, ranks=2)["seed"]
        self.assertEqual(self.hmc(UNSEEDED, trajectories=2)["seed"], first)
        self.assertEqual(self.hmc(UNSEEDED)["seed"], first)
        self.assertEqual(self.hmc(QUENCHED, seed=first, output="repeated")["seed"], first)
        self.assert_same_chain("out", "repeated")
        self.assertNotEqual(self.hmc(UNSEEDED, output="replica")["seed"], first)
        self.assertNotEqual(self.history("replica")[0], self.history()[0])

    def test_a_seed_that_is_taken_out_before_the_first_trajectory_is_gone(self):
        self.hmc(QUENCHED, trajectories=0)
        self.assertNotEqual(self.hmc(UNSEEDED, trajectories=1)["seed"], 1)

    def test_a_chain_from_a_file_does_not_replay_the_numbers_of_another(self):
        def step(start, output):
            """At beta 0 there is no force, so U' U^dagger shows the momenta alone."""
            self.hmc(QUENCHED, start=start, output=output, beta=0, trajectories=1, save_every=1)
            after = self.links(f"{output}/cfg_000001.lime")
            return after if start == "cold" else after @ self.links(start).conj().swapaxes(-1, -2)

        cold = step("cold", "first")
        second = step("first/cfg_000001.lime", "second")
        third = step("second/cfg_000001.lime", "third")
        for a, b in [(cold, second), (second, third)]:
            self.assertLess(abs(np.corrcoef(a.imag.ravel(), b.imag.ravel())[0, 1]), 0.05)
        np.testing.assert_array_equal(step("first/cfg_000001.lime", "again"), second)
        self.hmc(QUENCHED, start="first/cfg_000001.lime", output="cut", trajectories=2)
        for output in ("cut", "whole"):
            self.hmc(QUENCHED, start="first/cfg_000001.lime", output=output, trajectories=4)
        self.assert_same_chain("cut", "whole")

    def links(self, name):
        return np.frombuffer(records(self.folder / name)["ildg-binary-data"], ">c16").reshape(-1, 3, 3)


class Output(HmcTest):
    def test_the_files_and_the_summary_describe_the_chain(self):
        result = self.hmc(QUENCHED.replace("seed = 1", "seed = 1\nreversibility_every = 3"), "--verbose",
                          trajectories=30, save_every=1, length=1.2, thermalisation=10, ranks=2)
        self.assertRegex(result["stderr"], r"trajectory 1 of 30, .* left")
        rows = self.history()
        self.assertEqual([row["trajectory"] for row in rows], list(range(1, 31)))
        self.assertEqual({row["accepted"] for row in rows[:10]}, {1})
        self.assertEqual({row["accepted"] for row in rows[10:]}, {0, 1})
        for key, values in [("plaquette", [row["plaquette"] for row in rows]),
                            ("acceptance", [row["accepted"] for row in rows]),
                            ("exp_minus_delta_h", [np.exp(-row["delta_h"]) for row in rows])]:
            self.assertAlmostEqual(result[key], np.mean(values[10:]), delta=1e-13)
        for name in ("plaquette", "exp_minus_delta_h"):
            self.assertIsNone(result[name + "_error"])
            self.assertIn("too short", result[name + "_error_reason"])
        self.assertLess(result["irreversibility"], 1e-11)
        for number, row in enumerate(rows, 1):
            found = records(self.folder / "out" / f"cfg_{number:06}.lime")
            u = np.frombuffer(found["ildg-binary-data"], ">c16").reshape(8, 4, 4, 4, 4, 3, 3)
            self.assertAlmostEqual(plaquette(u), row["plaquette"], delta=1e-14)
            self.assertEqual(ElementTree.fromstring(found["scidac-record-xml"]).text,
                             f"trajectory = {number}\nplaquette = {row['plaquette']:.12f}")
        self.assertIn(re.search(b"<suma>.*</sumb>", found["scidac-checksum"])[0], lime_data(u, "ildg")[1])
        self.assertEqual(ElementTree.fromstring(found["ildg-format"]).find("{*}lt").text, "8")
        plot = ElementTree.parse(self.folder / "out" / "history.svg")
        self.assertEqual([len(line.get("points").split()) for line in plot.findall("{*}polyline")], [30, 30])

    def test_only_a_long_and_settled_chain_has_an_error(self):
        small = {"extents": [2, 2, 2, 2], "save_every": 1000, "beta": 2}
        settled = self.hmc(QUENCHED, trajectories=520, thermalisation=20, length=2, steps=8, **small)
        values = [row["plaquette"] for row in self.history()[20:]]
        expected = np.std(values) * (2 * settled["plaquette_tau"] / len(values)) ** 0.5
        self.assertAlmostEqual(settled["plaquette_error"] / expected, 1, delta=1e-10)
        self.assertNotIn("plaquette_error_reason", settled)
        creeping = self.hmc(QUENCHED, trajectories=80, thermalisation=0, length=0.05, start="cold", output="b", **small)
        self.assertEqual((creeping["plaquette_error"], creeping["plaquette_tau"]), (None, None))
        self.assertIn("drifting", creeping["plaquette_error_reason"])

    def test_the_table_has_the_keys_of_the_json(self):
        result = self.hmc(QUENCHED, trajectories=2)
        table = self.run_command("hmc", self.run_file(QUENCHED, trajectories=2, output="again")).stdout
        self.assertEqual([line.split()[0] for line in table.splitlines() if line[0] != " "] + ["stderr"], list(result))

    def test_a_checkpoint_has_its_documented_format(self):
        self.hmc(QUENCHED, trajectories=3)
        note = json.loads(note_of(self.folder / "out" / "checkpoint"))
        self.assertEqual(note["checkpoint_version"], 2)
        self.assertEqual(note["state"].pop("seconds").keys(), {"gauge", "shared_force", "rest"})
        self.assertEqual(note["state"], {"action": [{"beta": 6, "c1": 0}], "last_unchecked": 2, "seed": 1,
                                         "seed_was_drawn": False, "key": 1, "trajectory": 3})

    def test_a_start_file_is_projected(self):
        links = random_links()
        self.file(nersc(links, ">c8"), "Start File")
        self.hmc(QUENCHED.replace("extents = [4, 4, 4, 8]", ""), start="Start File", trajectories=0)
        u = np.frombuffer(records(self.folder / "out" / "checkpoint")["ildg-binary-data"], ">c16").reshape(links.shape)
        self.assertLess(np.abs(np.linalg.det(u) - 1).max(), 1e-14)
        self.assertLess(np.abs(u - links).max(), 1e-6)


class RunFiles(HmcTest):
    def test_files_as_people_save_them(self):
        self.hmc(QUENCHED, output="clean")
        typed = QUENCHED.replace("6.0", "6").replace("omelyan", "Omelyan").replace("hot", "HOT")
        self.result("hmc", self.file(b"\xef\xbb\xbf" + typed.replace("\n", "\r\n").rstrip().encode(), "typed.toml"))
        self.assert_same_chain("out", "clean")

    def test_faults_name_their_line_before_any_work(self):
        for old, new, text in [
            ("kappa =", "kapa =", 'line 28: action has no key "kapa"; the nearest is "kappa"'),
            ("[run]", "[rum]", 'the nearest is "run"'),
            ("thermalisation", "thermalization", 'line 9: run has no key "thermalization"; the nearest is "thermalis'),
            ("csw = 1.2", "csw = 1.2\ncsw = 1.3", "line 30: "),
            ("csw = 1.2", "csw = 1.2\ncsw = 1.3", "'csw'"),
            ('"omelyan"', '"omelian"', 'line 14: integrator cannot be "omelian"; the nearest is "omelyan"'),
            ("beta = 6.0", "beta = 6.0\nkappa = 0.1", 'line 24: action has no key "kappa"'),
            ("beta = 6.0", "", "line 21: action needs the key beta"),
            ("beta = 6.0", "beta = nan", "line 23: beta must be a finite number"),
            ("steps = 3", "steps = 2.5", "line 15: steps must be a whole number"),
            ("steps = 3", "steps = 0", "line 15: steps must be a whole number from 1 to"),
            ("level = 1", "level = 2", "line 24: level must be a whole number from 0 to 1"),
            ("[0, 0]", "[0, 0, 1]", "line 31: level must be a list of 2"),
            ("4, 8]", "4, 7]", "line 2: extents must be even"),
            ("length = 0.5", "length = 0", "line 7: length is 0, and must be above 0"),
            ("csw = 1.2", "hasenbusch_kappa = [0.09]", "cannot both be given"),
            ('"hot"', '"hto"', 'line 3: start must be "hot", "cold" or a gauge file'),
            ('"out"', '"~/out"', "line 10: output starts with ~"),
            ("[0.4]", "[0.4, 0.2]", "line 30: hasenbusch_mu must rise"),
            ("force_tolerance = 1e-12", "force_tolerance = 1e-22", "not its square"),
            ("csw = 1.2", 'solver = "multigrid"\nmultigrid.blocks = [3, 2, 2, 2]', "line 30: blocks has 3, which"),
            ("csw = 1.2", "stout = { rho = 0.1, step = 2 }", 'the nearest is "steps"'),
        ]:
            self.assert_fails(text, "hmc", self.run_file(DYNAMICAL.replace(old, new)))
        self.assert_fails("UTF-16", "hmc", self.file(QUENCHED.encode("utf-16")), ranks=2)
        self.assertFalse((self.folder / "out").exists())

    def test_every_key_reaches_the_library(self):
        more = DYNAMICAL.replace("hasenbusch_mu = [0.4]", "hasenbusch_kappa = [0.08]") + """mu = 0.1
theta = [0, 0.5, 0, 1]
even_odd = "symmetric"
parity = "odd"
stout = { rho = 0.1, steps = 1 }
solver = "multigrid"
multigrid = { blocks = [[2, 2, 2, 2]], vectors = [4] }
history = 2
"""
        self.hmc(more, trajectories=1, length=0.1)
        self.hmc(re.sub("(?m)^(solver|multigrid|history).*$", "", more), trajectories=1, length=0.1, output="cg")
        (multigrid,), (cg,) = self.history(), self.history("cg")
        self.assertAlmostEqual(multigrid["delta_h"], cg["delta_h"], delta=1e-8)
        self.assertNotEqual(multigrid["iterations"], cg["iterations"])
        narrow = QUENCHED + '[[action]]\nkind = "one_flavour"\nkappa = 0.1\nrange = [0.99, 4]\n'
        self.assert_fails("has left the range", "hmc", self.run_file(narrow, output="narrow"))


if __name__ == "__main__":
    unittest.main()
