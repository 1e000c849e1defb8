"""Whole Python programs: run folders, signals, terminals, mpi4py, and how a job ends."""

import importlib.util
import os
import pty
import shlex
import signal
import subprocess
import sys
import termios
import unittest

from hmc_support import QUENCHED, HmcTest

MEASURED = QUENCHED + '[[measure]]\nkind = "flow"\n[[measure]]\nkind = "mesons"\nkappa = 0.1\n'
ENDLESS = """
u = tf.GaugeField(tf.Lattice((4, 4, 4, 4)))
tf.draw_links(u, width=0.4)
quarks = tf.DiracParameters(kappa=0.1)
hmc = tf.Hmc(u, [tf.IntegratorLevel(steps=100000, terms=[tf.two_flavour_term(u, quarks)])])
before = tf.plaquette(u)
try:
    hmc.trajectory(1)
except KeyboardInterrupt:
    print("stopped", tf.plaquette(u) == before)
"""
LOADING = """
import numpy as np
from numpy.testing import assert_equal, assert_raises_regex
def copy_of(name):
    return np.genfromtxt(f"out/{name}.csv", delimiter=",", names=True)
run = tf.load_run("out")
assert_equal(run.history["trajectory"], [3, 4, 5, 6])
assert_equal(tf.load_run("out", after=0).history["plaquette"], copy_of("history")["plaquette"])
assert_equal((list(run.measurements), list(run.failures["bad"])), (["flow", "mesons"], [4, 6]))
for name, table in run.measurements.items():
    copy = copy_of("measurements/" + name)
    assert_equal(table, {column: copy[column] for column in copy.dtype.names})
assert_equal(run.series("mesons", "pp"), ([4, 6], run.measurements["mesons"]["pp"].reshape(2, 8)))
assert_raises_regex(tf.Error, "checkpoint", tf.load_run, ".")
"""


class Programs(HmcTest):
    def program(self, text, ranks=1):
        launcher = [*shlex.split(os.environ["MPIEXEC"]), str(ranks)] if ranks > 1 else []
        return [*launcher, sys.executable, "-B", "-c", "import trefoil as tf\n" + text]

    def python(self, text, ranks=1):
        return subprocess.run(self.program(text, ranks), cwd=self.folder, capture_output=True, text=True, timeout=100)

    def succeeds(self, text, ranks=1):
        done = self.python(text, ranks)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def test_a_chain_is_that_of_the_command_and_stops_between_trajectories(self):
        self.hmc(MEASURED, output="command")
        path = str(self.run_file(MEASURED))
        stop = "def stop(row, u):\n    assert tf.plaquette(u) == row['plaquette']\n    assert row['trajectory'] < 3\n"
        self.assertIn("AssertionError", self.python(stop + f"tf.run_chain({path!r}, progress=stop)").stderr)
        self.assertEqual(len(self.history()), 3)
        self.succeeds(f"assert tf.run_chain({path!r}).quantities['plaquette'].mean > 0")
        self.assert_same_chain("out", "command")
        for name in ("history.svg", "measurements/mesons.csv"):
            self.assertEqual((self.folder / "out" / name).read_text(), (self.folder / "command" / name).read_text())
        self.assertIn("pion_mass", (self.folder / "out" / "report.html").read_text())

    def test_a_folder_loads_as_its_csv_files_have_it(self):
        self.hmc(MEASURED.replace("kappa = 0.1", "kappa = 0.05"))
        self.result("measure", self.run_file(MEASURED + '[[measure]]\nkind = "mesons"\nname = "bad"\nkappa = 0.1\n'
                                             + "max_iterations = 1\n"))
        self.succeeds(LOADING)

    def test_a_thermalisation_that_is_raised_later_is_left_out(self):
        for thermalisation in (2, 4, 2):
            averaged = self.hmc(QUENCHED, thermalisation=thermalisation)["averaged"]
            self.assertEqual(self.succeeds("print(len(tf.load_run('out').history['plaquette']))"), f"{averaged}\n")

    def test_a_terminal_shows_progress_until_ctrl_c(self):
        terminal, its_end = pty.openpty()
        termios.tcsetwinsize(its_end, (24, 100))
        with subprocess.Popen(self.program(ENDLESS), stdout=subprocess.PIPE, stderr=its_end, text=True) as process:
            os.close(its_end)
            shown = b""
            while b"residual" not in shown:
                shown += os.read(terminal, 1000)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.communicate(timeout=60)[0], "stopped True\n")
        os.close(terminal)
        self.assertIn(b"trajectory: ", shown)

    def test_a_job_ends_cleanly_whatever_is_left(self):
        cycle = "class Term(tf.ActionTerm): pass\nterm = Term()\nu = tf.GaugeField(tf.Lattice((2, 2, 2, 4)))\n"
        done = self.python(cycle + "term.hmc = tf.Hmc(u, [tf.IntegratorLevel(terms=[term])])", ranks=2)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_an_exception_on_one_rank_ends_the_job(self):
        text = "u = tf.GaugeField(tf.Lattice((2, 2, 2, 4)))\nopen('reached', 'w')\n1 / tf.world().rank\ntf.plaquette(u)"
        done = self.python(text, ranks=2)
        self.assertNotEqual(done.returncode, 0)
        self.assertTrue((self.folder / "reached").exists())

    @unittest.skipUnless(importlib.util.find_spec("mpi4py"), "mpi4py is not installed")
    def test_it_takes_a_communicator_of_mpi4py_or_says_why_not(self):
        text = "from mpi4py import MPI\nhalf = MPI.COMM_WORLD.Split(MPI.COMM_WORLD.rank)\n"
        text += "assert tf.Lattice((2, 2, 2, 4), half).local_volume == 32"
        done = self.python(text)
        if "another MPI" in done.stderr:
            self.assertEqual(done.returncode, 1)
            self.skipTest("mpi4py has another MPI, which is refused as it should be")
        self.succeeds(text, ranks=2)


if __name__ == "__main__":
    unittest.main()
