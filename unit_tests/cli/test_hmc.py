"""trefoil hmc."""

import csv
import json
import os
import random
import re
import resource
import signal
import struct
import subprocess
import time
import unittest
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from support import CommandTest, lime_data, nersc, plaquette, random_links

RUNS = Path(__file__).parents[2] / "examples" / "runs"

QUENCHED = """[lattice]
extents = [4, 4, 4, 8]
start = "hot"

[run]
trajectories = 6
length = 0.5
seed = 1
thermalisation = 2
output = "out"
save_every = 2

[[level]]
integrator = "omelyan"
steps = 3

[[level]]
integrator = "leapfrog"
steps = 2

[[action]]
kind = "gauge"
beta = 6.0
level = 1
"""

DYNAMICAL = QUENCHED + """
[[action]]
kind = "two_flavours"
kappa = 0.1
csw = 1.2
hasenbusch_mu = [0.4]
level = [0, 0]
force_tolerance = 1e-12
action_tolerance = 1e-12
"""


def records(path):
    data, found = path.read_bytes(), {}
    while data:
        _, _, _, size, kind = struct.unpack_from(">IHHQ128s", data)
        found[kind.rstrip(b"\0").decode()] = data[144:144 + size]
        data = data[144 + size + -size % 8:]
    return found


class HmcTest(CommandTest):
    def run_file(self, text, **values):
        for key, value in values.items():
            text, count = re.subn(rf"(?m)^{key} = .*$", f"{key} = {json.dumps(value)}", text, count=1)
            self.assertEqual(count, 1, key)
        return self.file(text.encode(), "run.toml")

    def hmc(self, text, *arguments, ranks=1, **values):
        return self.result("hmc", self.run_file(text, **values), *arguments, ranks=ranks)

    def history(self, output="out"):
        with (self.folder / output / "history.csv").open() as stream:
            return [{k: float(v) for k, v in row.items() if v and k != "seconds"} for row in csv.DictReader(stream)]

    def assert_same_chain(self, a, b):
        self.assertEqual(self.history(a), self.history(b))
        names = [sorted(path.name for path in (self.folder / output).glob("cfg_*")) for output in (a, b)]
        self.assertEqual(*names)
        for name in names[0]:
            self.assertTrue((self.folder / a / name).read_bytes() == (self.folder / b / name).read_bytes(), name)

    def start(self, path, after, **options):
        """Returns a live run, once its history has more than `after` rows."""
        run = subprocess.Popen([os.environ["TREFOIL"], "hmc", path], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                               text=True, **options)
        self.addCleanup(run.stderr.close)
        self.addCleanup(run.kill)
        history = self.folder / "out" / "history.csv"
        while run.poll() is None and not (history.exists() and history.read_text().count("\n") > after + 1):
            time.sleep(0.001)
        return run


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

    def test_killed_runs_continue(self):
        self.hmc(QUENCHED, output="whole", trajectories=60)
        path = self.run_file(QUENCHED, trajectories=60)
        moments = random.Random(1)
        for kill in range(20):
            run = self.start(path, 2 * kill)
            time.sleep(moments.uniform(0, 0.02))
            run.kill()
            run.wait()
        self.result("hmc", path)
        self.assert_same_chain("out", "whole")

    def test_sigterm_saves_and_a_live_run_keeps_its_folder(self):
        path = self.run_file(QUENCHED, trajectories=10**6, save_every=10**6)
        run = self.start(path, 2)
        self.assert_fails("another run is alive", "hmc", path, ranks=2)
        run.send_signal(signal.SIGTERM)
        self.assertEqual(run.wait(), 1)
        done = len(self.history())
        self.assertIn(f"stopped by SIGTERM after trajectory {done};", run.stderr.read())
        self.assertEqual(self.hmc(QUENCHED, trajectories=0)["trajectories"], done)

    def test_a_denied_write_loses_nothing(self):
        self.hmc(QUENCHED, output="whole", trajectories=100, save_every=20)
        path = self.run_file(QUENCHED, trajectories=100, save_every=20)
        run = self.start(path, 0)
        resource.prlimit(run.pid, resource.RLIMIT_FSIZE, (100000, 100000))
        self.assertEqual(run.wait(), 1)
        self.assertIn("cannot write it", run.stderr.read())
        with (self.folder / "out" / "history.csv").open("a") as stream:
            stream.write("99,0.5\0\0")
        self.result("hmc", path)
        self.assert_same_chain("out", "whole")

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

    def test_a_history_from_a_spreadsheet_continues_and_a_damaged_one_is_kept(self):
        self.hmc(QUENCHED, output="whole", trajectories=4)
        self.hmc(QUENCHED, trajectories=2)
        path, history = self.run_file(QUENCHED, trajectories=4), self.folder / "out" / "history.csv"
        header, first, second = history.read_text().splitlines()
        for text, lines in [("more than 65536 bytes", [header, "," * 10**7]),
                            ("more than 1000 columns", [header + ",more" * 1000]),
                            ('"seconds" in line 2 is "1e999"', [header, first.rpartition(",")[0] + ",1e999"]),
                            ('"trajectory" in line 3 is "nan"', [header, first, "nan" + second[1:]])]:
            history.write_text("\n".join(lines))
            self.assert_fails(text, "hmc", path)
            self.assertTrue(history.read_text() == "\n".join(lines))
        history.write_bytes("\r\n".join([header, first, "", second]).encode("utf-8-sig"))
        self.result("hmc", path)
        self.assert_same_chain("out", "whole")

    def test_a_damaged_folder_is_refused(self):
        self.hmc(QUENCHED, trajectories=2)
        path, checkpoint = self.run_file(QUENCHED), self.folder / "out" / "checkpoint"
        good = checkpoint.read_bytes()
        for text, damaged in [("cut short", good[:-1]), ("wrong checksum", good[:9000] + b"damage" + good[9006:]),
                              ("format version 2", good.replace(b'_version":1', b'_version":2')),
                              ("checksum of its note", good.replace(b'"trajectory":2', b'"trajectory":1'))]:
            checkpoint.write_bytes(damaged)
            self.assert_fails(text, "hmc", path)
        checkpoint.unlink()
        self.assert_fails("but no checkpoint", "hmc", path)


class Output(HmcTest):
    def test_the_files_and_the_summary_describe_the_chain(self):
        result = self.hmc(QUENCHED.replace("seed = 1", "reversibility_every = 3"), "--verbose", trajectories=30,
                          save_every=1, length=1.2, thermalisation=10, ranks=2)
        self.assertRegex(result["stderr"], r"trajectory 1 of 30, .* left")
        rows = self.history()
        self.assertEqual([row["trajectory"] for row in rows], list(range(1, 31)))
        self.assertEqual({row["accepted"] for row in rows[:10]}, {1})
        self.assertEqual({row["accepted"] for row in rows[10:]}, {0, 1})
        for key, values in [("plaquette", [row["plaquette"] for row in rows]),
                            ("acceptance", [row["accepted"] for row in rows]),
                            ("exp_minus_delta_h", [np.exp(-row["delta_h"]) for row in rows])]:
            self.assertAlmostEqual(result[key], np.mean(values[10:]), delta=1e-13)
        self.assertGreater(result["plaquette_error"], 1.3 * np.std([row["plaquette"] for row in rows[10:]]) / 20**0.5)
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

    def test_the_table_has_the_keys_of_the_json(self):
        result = self.hmc(QUENCHED, trajectories=2)
        table = self.run_command("hmc", self.run_file(QUENCHED, trajectories=2, output="again")).stdout
        self.assertEqual([line.split()[0] for line in table.splitlines() if line[0] != " "] + ["stderr"], list(result))

    def test_a_checkpoint_has_its_documented_format(self):
        self.hmc(QUENCHED, trajectories=3)
        note = json.loads(ElementTree.fromstring(records(self.folder / "out" / "checkpoint")["scidac-record-xml"]).text)
        self.assertEqual(note["checkpoint_version"], 1)
        self.assertEqual(note["state"].pop("seconds").keys(), {"gauge", "shared_force", "rest"})
        self.assertEqual(note["state"],
                         {"action": [{"beta": 6, "c1": 0}], "last_unchecked": 2, "seed": 1, "trajectory": 3})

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

    def test_the_shipped_files_run(self):
        paths = sorted(RUNS.glob("*.toml"))
        self.assertEqual(len(paths), 5)
        for path in paths:
            self.hmc(path.read_text(), trajectories=1, output=path.stem)
            self.assertLess(abs(self.history(path.stem)[0]["delta_h"]), 3, path)

    def test_short_runs_give_the_published_plaquettes(self):
        # A short run cannot estimate its own error. These are the errors of long runs, scaled to 150 trajectories.
        for name, published, error in [("clover", 0.5905, 0.0014), ("twisted", 0.6245, 0.0011)]:
            result = self.hmc((RUNS / f"{name}.toml").read_text(), trajectories=200, thermalisation=50, output=name)
            self.assertAlmostEqual(result["plaquette"], published, delta=3 * error)
            self.assertAlmostEqual(result["exp_minus_delta_h"], 1, delta=3 * result["exp_minus_delta_h_error"])


if __name__ == "__main__":
    unittest.main()
