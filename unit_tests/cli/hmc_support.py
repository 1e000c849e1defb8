"""Run files, and what the tests of trefoil hmc do with them."""

import csv
import json
import os
import re
import subprocess
import time
from xml.etree import ElementTree

from support import CommandTest, records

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

UNSEEDED = QUENCHED.replace("seed = 1\n", "")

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


def note_of(path):
    return ElementTree.fromstring(records(path)["scidac-record-xml"]).text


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
