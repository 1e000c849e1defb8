"""tools/scaling, its model, and the tools that draw charts."""

import csv
import json
import os
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]

# Stands for the launcher and perf_tests: it takes 1 ms, runs the grid that it is given, and dies on 5 ranks.
LAUNCHER = """
import json, sys
def after(flag): return sys.argv[sys.argv.index(flag) + 1] if flag in sys.argv else "1,1,1,1"
text = json.dumps({"context": {"extents": after("--extents"), "ranks": after("--ranks")},
                   "benchmarks": [{"run_name": "hop", "real_time": 1, "time_unit": "ms"}]})
with open(sys.argv[-1].split("=", 1)[1], "w") as out: out.write(text[:20] if after("-n") == "5" else text)
sys.exit(3 if after("-n") == "5" else 0)
"""


def row(name, time, unit="ms", **more):
    return {"run_name": f"{name}/manual_time", "real_time": time, "time_unit": unit, **more}


def texts(svg):
    return [element.text for element in ElementTree.parse(svg).findall(".//{*}text")]


class ToolTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def file(self, name, rows, extents="32,32,32,32", ranks="1,1,1,1", **context):
        path = self.folder / name
        path.write_text(json.dumps({"context": {"extents": extents, "ranks": ranks, **context}, "benchmarks": rows}))
        return path

    def run_tool(self, *arguments, status=0, matplotlib=False):
        """Python's -S hides every package outside the standard library."""
        command = [sys.executable, "-B" if matplotlib else "-BS", ROOT / "tools" / self.tool, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def assert_fails(self, text, *arguments, status=1):
        done = self.run_tool(*arguments, status=status)
        self.assertEqual((done.stdout, done.stderr.count("\n")), ("", 1), done.stderr)
        self.assertIn(text, done.stderr)


class Scaling(ToolTest):
    tool = "scaling"

    def contexts(self):
        found = {path.stem: json.loads(path.read_text())["context"] for path in self.folder.glob("*.json")}
        return {stem: (context["extents"], context["ranks"]) for stem, context in found.items()}

    def pretend(self, *arguments, status=0):
        script = self.folder / "launcher.py"
        script.write_text(LAUNCHER)
        return self.run_tool("--out", self.folder, "--launcher", shlex.join([sys.executable, "-S", str(script)]),
                             "--program", sys.executable, "--run-only", *arguments, status=status)

    def test_perf_tests_runs_on_one_and_two_ranks(self):
        done = self.run_tool("--out", self.folder, "--counts", "1,2", "--weak", "4,4,4,4", "--strong", "4,4,4,8",
                             "--launcher", os.environ["MPIEXEC"], "--program", os.environ["PERF_TESTS"],
                             "--sweeps", "0", "--benchmark_filter=plaquette", "--benchmark_min_time=0.001",
                             "--benchmark_repetitions=2", matplotlib=True)
        self.assertEqual(self.contexts(), {
            "strong-4x4x4x8-1": ("4,4,4,8", "1,1,1,1"), "strong-4x4x4x8-2": ("4,4,4,8", "1,1,1,2"),
            "weak-4x4x4x4-1": ("4,4,4,4", "1,1,1,1"), "weak-4x4x4x4-2": ("4,4,4,8", "1,1,1,2")})
        self.assertRegex(done.stdout, r"(?s)^## Strong.*`plaquette` \| \S+ \(1.00\).*`plaquette` \| \S+ \(100%\)")
        self.assertLessEqual({"plaquette", "speed-up"}, set(texts(self.folder / "strong-4x4x4x8.svg")))
        self.assertLessEqual({"plaquette", "efficiency"}, set(texts(self.folder / "weak-4x4x4x4.svg")))

    def test_a_folder_gives_its_tables_even_without_matplotlib(self):
        aggregates = [row("hop", time, aggregate_name=name) for name, time in [("mean", 9), ("median", 2), ("cv", 0)]]
        self.file("strong-2.json", [row("hop", 8), row("cg/iterations:1", 999.6)], ranks="1,1,1,2")
        self.file("strong-16.json", [row("hop", 24), *aggregates, row("new/12", 73, "us")], ranks="2,2,2,2")
        self.file("weak-1.json", [row("hop", 4), row("hop", 90), row("hop", 3)], "4,4,4,4")
        self.file("weak-2.json", [row("hop", 5)], "4,4,4,8", "1,1,1,2")
        done = self.run_tool("--out", self.folder, status=1)
        self.assertIn("needs matplotlib", done.stderr)
        self.assertEqual(done.stdout, (self.folder / "scaling.md").read_text())
        self.assertEqual([line for line in done.stdout.splitlines() if line.startswith(("#", "| "))], [
            "## Strong scaling, 32,32,32,32 in all", "| ranks | 2 | 16 |", "| grid | 1,1,1,2 | 2,2,2,2 |",
            "| `hop` | 8.00 (1.00) | 2.00 (4.00) |", "| `cg` | 1000 (1.00) | |", "| `new/12` | | 0.0730 |",
            "## Weak scaling, 4,4,4,4 on each rank", "| ranks | 1 | 2 |", "| grid | 1,1,1,1 | 1,1,1,2 |",
            "| `hop` | 4.00 (100%) | 5.00 (80%) |"])

    def test_the_weak_lattice_grows_from_t_down(self):
        self.pretend("--weak", "2,4,6,8", "--counts", "4,6,32")
        self.assertEqual(self.contexts(), {"weak-2x4x6x8-4": ("2,4,12,16", "1,1,2,2"),
                                           "weak-2x4x6x8-6": ("2,4,12,24", "1,1,2,3"),
                                           "weak-2x4x6x8-32": ("4,8,12,32", "2,2,2,4")})

    def test_a_failed_run_loses_nothing(self):
        earlier = self.file("weak-4x4x4x4-5.json", [row("hop", 7)], "4,4,4,20", "1,1,1,5")
        content = earlier.read_text()
        done = self.pretend("--weak", "4,4,4,4", "--counts", "1,5", status=1)
        self.assertIn("-n 5 failed with status 3", done.stderr)
        self.assertEqual((set(self.contexts()), earlier.read_text()), ({"weak-4x4x4x4-1", earlier.stem}, content))

    def test_the_launcher_of_another_mpi_is_noticed(self):
        self.assertIn("saw 1 of 2 ranks", self.pretend("--strong", "4,4,4,4", "--counts", "2", status=1).stderr)
        self.assertEqual(self.contexts(), {})

    def test_bad_input(self):
        out = ["--out", self.folder]
        run = [*out, "--counts", "1", "--strong", "4,4,4,4"]
        self.assert_fails("'1,0' is not positive", *run, "--counts", "1,0", status=2)
        self.assert_fails("'4,4,4' is not X,Y,Z,T", *run, "--weak", "4,4,4", status=2)
        self.assert_fails("odd extent", *run, "--weak", "4,4,4,3", status=2)
        self.assert_fails("--ranks follows from", *run, "--ranks=1,1,1,1", status=2)
        self.assert_fails("needs --counts", *out, "--weak", "4,4,4,4", status=2)
        self.assert_fails("cannot find the launcher 'absent'", *run, "--launcher", "absent -v")
        self.assert_fails("has no strong-*.json", *out)
        cut = self.file("strong-1.json", [row("hop", 1)])
        cut.write_text(cut.read_text()[:-9])
        self.assert_fails("strong-1.json is cut short", *out)


class ScalingModel(ToolTest):
    tool = "scaling_model"
    sent = {"exchanges": 5, "sent_MB": 30, "reductions": 2}

    def test_the_network_is_added_to_the_time_of_a_block(self):
        files = [self.file("whole", [row("force", 16)]),
                 self.file("waiting", [row("force", 1.6, **self.sent)], "16,16,16,16", one_of="2,2,2,2",
                           network="10,50,20"),
                 self.file("real", [row("force", 2.5, **self.sent)], ranks="2,2,2,2"),
                 self.file("block", [row("force", 1.31, **self.sent)], "16,16,16,16", one_of="2,2,2,2"),
                 self.file("more", [row("cg", 1, **self.sent)], "16,16,16,16", one_of="2,2,2,2")]
        self.assertEqual(self.run_tool(*files, "--network", "10,50,20").stdout.splitlines()[2:], [
            "| `cg` | 16 | 16,16,16,16 | 1.00 | 5 | 30.0 | 2 | 1.69 | | |",
            "| `force` | 16 | 16,16,16,16 | 1.31 | 5 | 30.0 | 2 | 2.00 (50%) | 1.60 (62%) | 2.50 (40%) |"])
        self.assert_fails("another network", *files, "--network", "5,50,20")
        self.assert_fails("no file is of a run with --one-of", files[0], "--network", "10,50,20")
        self.assert_fails("three positive numbers", *files, "--network", "10,0,20", status=2)

    def test_a_lone_rank_has_the_traffic_of_a_real_one_and_waits_for_it(self):
        def rows(*command):
            out = self.folder / "out.json"
            subprocess.run([*command, "--sweeps", "0", "--benchmark_filter=^(force/1|schur/single)/manual",
                            "--benchmark_min_time=0.001", f"--benchmark_out={out}"], check=True, capture_output=True)
            return json.loads(out.read_text())["benchmarks"]

        launcher, program = shlex.split(os.environ["MPIEXEC"]), os.environ["PERF_TESTS"]
        real = rows(*launcher, "-n", "2", program, "--extents", "4,4,4,8", "--ranks", "1,1,1,2")
        alone = rows(*launcher, "-n", "1", program, "--extents", "4,4,4,4", "--one-of", "1,1,1,2",
                     "--network", "3000,1,1")
        self.assertEqual(len(alone), 2)
        for pretended, measured in zip(alone, real):
            for counter in "exchanges", "messages", "sent_MB", "reductions":
                self.assertAlmostEqual(pretended[counter], measured[counter])
            self.assertGreater(pretended["real_time"], 3 * max(pretended["exchanges"], 1))


class Chart(ToolTest):
    tool = "chart"

    def test_the_table_and_the_chart_follow_the_data_file(self):
        lines = (ROOT / "perf_tests/quda.csv").read_text("utf-8").splitlines()
        peer = {entry["name"]: entry for entry in csv.DictReader(line for line in lines if line[0] != "#")}
        first = self.file("a.json", [row(name, 1) for name in peer if name not in ("cg_iteration", "hop/single")])
        second = self.file("b.json", [row("cg_iteration/iterations:1", 0.67), row("force/1", 2.6), row("other", 1)])
        one, two = self.folder / "1.svg", self.folder / "2.svg"
        done, _ = (self.run_tool(first, second, "--svg", svg, matplotlib=True) for svg in (one, two))
        self.assertEqual(len(done.stdout.splitlines()), 2 + len(peer) - 1)
        self.assertIn(f"| `force/1` | 2.60 | 8.48 | 3.26 | 50% | {peer['force/1']['work']} |\n", done.stdout)
        self.assertIn("| `cg_iteration` | 0.670 | 0.603 | 0.90 | | normal", done.stdout)
        self.assertIn("| `halo_exchange` | 1.00 | | | | links", done.stdout)
        self.assertIn("no file has them: hop/single\n", done.stderr)
        self.assertEqual([text for text in texts(one) if text in peer],
                         [name for name in peer if peer[name]["quda_ms"] and name != "hop/single"])
        self.assertIn("3.26", texts(one))
        self.assertIn("fill: #ffffff", one.read_text("utf-8"))
        self.assertEqual(one.read_bytes(), two.read_bytes())

    def test_bad_input(self):
        svg, rows = self.folder / "chart.svg", [row("force/1", 1)]
        good = self.file("good", rows)
        for text, path in [("only for 32,32,32,32 on one rank", self.file("small", rows, extents="16,16,16,16")),
                           ("only for 32,32,32,32 on one rank", self.file("split", rows, ranks="1,1,1,2")),
                           ("is not from perf_tests", self.file("foreign", [{"name": "x"}])),
                           ("force/1 has the time 0", self.file("zero", [row("force/1", 0)])),
                           ("has no rows", self.file("empty", [])), ("No such file", self.folder / "absent")]:
            with self.subTest(path.name):
                self.assert_fails(text, good, path, "--svg", svg)
        self.assert_fails("no row has a time of QUDA's", self.file("other", [row("other", 1)]), "--svg", svg)
        self.assertFalse(svg.exists())


class MassChart(ToolTest):
    tool = "mass_chart"
    rows = [row(f"mass_scan/{kappa:f}/{method}", 2.5 * steps, solver_iterations=float(steps))
            for kappa, scale in ((0.135, 10), (0.13, 1))
            for method, steps in (("cg", 100 * scale), ("bicgstab", 40 * scale), ("multigrid", 10 + scale))]

    def test_the_table_has_a_line_for_each_kappa_in_order(self):
        svg = self.folder / "scan.svg"
        done = self.run_tool(self.file("a.json", self.rows), "--critical-kappa", "0.136", "--svg", svg, matplotlib=True)
        self.assertEqual(done.stdout.splitlines()[2:], ["| 0.13 | 100 | 0.250 | 40 | 0.100 | 11 | 0.0275 |",
                                                        "| 0.135 | 1000 | 2.50 | 400 | 1.00 | 20 | 0.0500 |"])
        self.assertLessEqual({"CG", "BiCGStab", "multigrid", "iterations", "seconds"}, set(texts(svg)))

    def test_bad_input(self):
        svg = self.folder / "scan.svg"
        for text, rows, critical in [("not a whole run", self.rows[1:], "0.136"),
                                     ("not a whole run", [row("force/1", 1)], "0.136"),
                                     ("span 0.13 to 0.135", self.rows, "0.135")]:
            self.assert_fails(text, self.file("a.json", rows), "--critical-kappa", critical, "--svg", svg)
        self.assertFalse(svg.exists())


class TrajectoryChart(ToolTest):
    tool = "trajectory_chart"

    def summary(self, text):
        (self.folder / "summary.json").write_text(text)
        return self.folder / "summary.json"

    def test_each_term_has_its_share_and_its_name_as_text(self):
        terms = [{"name": "gauge", "time_share": 0.25}, {"name": "<my $x^$ term>", "time_share": 0.75}]
        svg = self.folder / "time.svg"
        self.run_tool(self.summary(json.dumps({"terms": terms})), "--svg", svg, matplotlib=True)
        self.assertLessEqual({"gauge", "25%", "<my $x^$ term>", "75%"}, set(texts(svg)))

    def test_it_takes_a_row_of_perf_tests(self):
        timed = {"real_time": 40, "gauge_s": 4, "heavy_s": 36, "tuning_s": 400}
        svg = self.folder / "time.svg"
        self.run_tool(self.summary(json.dumps({"benchmarks": [timed]})), "--svg", svg, matplotlib=True)
        self.assertLessEqual({"gauge", "10%", "heavy", "90%"}, set(texts(svg)))
        self.assertNotIn("tuning", texts(svg))

    def test_bad_input(self):
        for text, summary in [("not the JSON summary", "plaquette 0.5"), ("no terms", '{"terms": []}'),
                              ("not the JSON summary", '{"terms": [{"name": "gauge", "time_share": null}]}')]:
            self.assert_fails(text, self.summary(summary), "--svg", self.folder / "time.svg")


if __name__ == "__main__":
    unittest.main()
