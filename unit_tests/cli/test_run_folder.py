"""trefoil hmc loses nothing, whatever happens to the job and to its folder."""

import os
import random
import resource
import shutil
import signal
import time
import unittest

from hmc_support import QUENCHED, HmcTest
from support import with_faults


class FolderTest(HmcTest):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "out"

    def aside(self):
        return {str(path.relative_to(self.out / "aside")): path.read_bytes() for path in self.out.glob("aside/*/*")}


class Interruptions(FolderTest):
    def test_killed_runs_continue_quietly_and_keep_every_finished_trajectory(self):
        self.hmc(QUENCHED, output="whole", trajectories=60, save_every=7)
        moments = random.Random(1)
        for kill in range(15):
            run = self.start(self.run_file(QUENCHED, trajectories=60, save_every=7), 2 * kill)
            time.sleep(moments.uniform(0, 0.02))
            run.kill()
            run.wait()
            self.assertEqual(run.stderr.read(), "")
            shown = len(self.history())
        self.assertGreaterEqual(self.hmc(QUENCHED, trajectories=0)["trajectories"], shown)
        self.assertEqual(self.hmc(QUENCHED, trajectories=60, save_every=7)["stderr"], "")
        self.assert_same_chain("out", "whole")
        self.assertEqual(self.aside(), {})

    def test_a_kill_between_the_renames_of_a_checkpoint(self):
        self.hmc(QUENCHED, trajectories=3)
        (self.out / "checkpoint").rename(self.out / "checkpoint.next")
        result = self.hmc(QUENCHED, trajectories=0)
        self.assertEqual((result["trajectories"], result["stderr"]), (3, ""))

    def test_a_signal_stops_the_run_after_its_trajectory(self):
        done = 0
        for stop in (signal.SIGTERM, signal.SIGUSR1):
            run = self.start(self.run_file(QUENCHED, trajectories=10**6, save_every=10**6), done + 1)
            run.send_signal(stop)
            self.assertEqual(run.wait(), 1)
            done = len(self.history())
            self.assertIn(f"stopped by {stop.name} after trajectory {done};", run.stderr.read())
            self.assertEqual(self.hmc(QUENCHED, trajectories=0)["trajectories"], done)

    def test_a_denied_write_loses_nothing(self):
        self.hmc(QUENCHED, output="whole", trajectories=40, save_every=20)
        path = self.run_file(QUENCHED, trajectories=40, save_every=20)
        run = self.start(path, 0)
        resource.prlimit(run.pid, resource.RLIMIT_FSIZE, (100000, 100000))
        self.assertEqual(run.wait(), 1)
        self.assertIn("cannot write it", run.stderr.read())
        with (self.out / "checkpoint.record").open("a") as stream:
            stream.write('01234567 {"accepted":\0\0')
        self.assertEqual(self.result("hmc", path)["stderr"], "")
        self.assert_same_chain("out", "whole")


class Owners(FolderTest):
    def live_run(self):
        self.path = self.run_file(QUENCHED, trajectories=10**6, save_every=10**6)
        return self.start(self.path, 0)

    def test_a_live_run_keeps_its_folder_from_any_node(self):
        run = self.live_run()
        self.assert_fails(f"another run is alive in it, as process {run.pid}", "hmc", self.path, ranks=2)
        self.assert_fails("another run is alive", "hmc", self.path, wrapper=with_faults(NODE="other"))
        self.assertIsNone(run.poll())

    def test_a_folder_needs_no_locks_and_is_free_when_its_run_has_ended(self):
        for node in ("first", "second"):
            done = self.run_command("hmc", self.run_file(QUENCHED), wrapper=with_faults(NODE=node))
            self.assertEqual((done.returncode, done.stderr), (0, ""))

    def take_over_from_another_node(self, age):
        run = self.live_run()
        run.kill()
        run.wait()
        os.utime(self.out / ".owners" / "1", (time.time() - age,) * 2)
        done = self.run_command("hmc", self.run_file(QUENCHED), wrapper=with_faults(NODE="other"))
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_a_run_that_died_long_ago_on_another_node(self):
        self.take_over_from_another_node(age=3600)

    @unittest.skipUnless(os.environ.get("SLOW_TESTS") == "1", "needs TREFOIL_SLOW_TESTS")
    def test_a_run_that_has_just_died_on_another_node(self):
        self.take_over_from_another_node(age=0)

    def test_a_run_that_has_lost_its_folder_stops(self):
        run = self.live_run()
        (self.out / ".owners" / "2").write_text("another")
        self.assertEqual(run.wait(), 1)
        self.assertIn("another run has taken it over", run.stderr.read())


class History(FolderTest):
    def test_nothing_that_is_done_to_the_csv_changes_the_chain(self):
        whole = self.hmc(QUENCHED, output="whole", trajectories=8)
        self.hmc(QUENCHED, trajectories=4)
        history, saved = self.out / "history.csv", []
        for count, change in enumerate([
            lambda lines: "\n".join(lines[:1] + lines[:0:-1]).encode(),
            lambda lines: "\n".join(line + ",a note" for line in lines).encode("utf-16"),
            lambda lines: "\n".join(lines).replace(",0.", ",1.").encode(),
        ], 5):
            saved.append(change(history.read_text().splitlines()))
            history.write_bytes(saved[-1])
            self.assertIn(f"aside/00{len(saved)}/history.csv", self.hmc(QUENCHED, trajectories=count)["stderr"])
        history.unlink()
        result = self.hmc(QUENCHED, trajectories=8)
        self.assertEqual((result["plaquette"], result["stderr"]), (whole["plaquette"], ""))
        self.assert_same_chain("out", "whole")
        self.assertEqual(self.aside(), {f"00{n}/history.csv": text for n, text in enumerate(saved, 1)})

    def test_a_csv_that_is_saved_during_a_run_is_set_aside(self):
        run = self.start(self.run_file(QUENCHED, trajectories=10**6, save_every=10**6), 1)
        self.file(b"my notes\n", "saved").replace(self.out / "history.csv")
        while run.poll() is None and not self.aside():
            time.sleep(0.01)
        run.terminate()
        run.wait()
        self.assertTrue(self.aside()["001/history.csv"].startswith(b"my notes\n"))
        self.assertEqual([row["trajectory"] for row in self.history()], list(range(1, len(self.history()) + 1)))

    def test_the_csv_stands_in_for_a_record_that_is_damaged_or_gone(self):
        self.hmc(QUENCHED, output="whole")
        self.hmc(QUENCHED, trajectories=4)
        record = self.out / "checkpoint.record"
        record.write_bytes(record.read_bytes().replace(b'"trajectory":2', b'"trajectory":3'))
        self.assertIn("checkpoint.record is damaged", self.hmc(QUENCHED, trajectories=5)["stderr"])
        record.unlink()
        self.assertEqual(self.hmc(QUENCHED)["stderr"], "")
        self.assert_same_chain("out", "whole")


class Checkpoints(FolderTest):
    def put_back_the_second_of_six(self):
        self.hmc(QUENCHED, trajectories=2)
        older = (self.out / "checkpoint").read_bytes()
        self.hmc(QUENCHED)
        shutil.copytree(self.out, self.folder / "first")
        (self.out / "checkpoint").write_bytes(older)

    def test_an_older_one_repeats_its_chain_quietly(self):
        self.put_back_the_second_of_six()
        for trajectories in (3, 6):
            self.assertEqual(self.hmc(QUENCHED, trajectories=trajectories)["stderr"], "")
            self.assertEqual(len(self.history()), trajectories)
        self.assert_same_chain("out", "first")

    def test_an_older_one_with_other_steps_moves_the_later_work_aside(self):
        self.put_back_the_second_of_six()
        self.hmc(QUENCHED, trajectories=0, steps=4)
        self.assertIn(str(self.out / "aside" / "001"), self.hmc(QUENCHED, trajectories=4, steps=4, ranks=2)["stderr"])
        self.assertTrue(self.aside() == {f"001/{name}": (self.folder / "first" / name).read_bytes()
                                         for name in ("history.csv", "cfg_000004.lime", "cfg_000006.lime")})
        self.assertEqual(sorted(path.name for path in self.out.glob("cfg*")), ["cfg_000002.lime", "cfg_000004.lime"])
        self.assertEqual(self.history()[:2], self.history("first")[:2])
        self.assertEqual(self.hmc(QUENCHED, steps=4)["stderr"], "")
        shutil.copy(self.folder / "first" / "checkpoint", self.out)
        self.assert_fails("from another chain", "hmc", self.run_file(QUENCHED))

    def test_a_configuration_with_other_links_is_not_replaced(self):
        self.put_back_the_second_of_six()
        shutil.copy(self.out / "cfg_000002.lime", self.out / "cfg_000004.lime")
        self.assertIn("cfg_000004.lime held other links", self.hmc(QUENCHED)["stderr"])
        self.assertTrue(self.aside() == {"001/cfg_000004.lime": (self.out / "cfg_000002.lime").read_bytes()})
        self.assert_same_chain("out", "first")

    def test_the_one_before_stands_in_for_a_damaged_one(self):
        self.hmc(QUENCHED, trajectories=4, output="whole")
        self.hmc(QUENCHED, trajectories=4)
        path, checkpoint = self.run_file(QUENCHED, trajectories=4), self.out / "checkpoint"
        good = checkpoint.read_bytes()
        damages = [("cut short", good[:-1]), ("wrong checksum", good[:9000] + bytes(9000) + good[18000:]),
                   ("checksum of its note", good.replace(b'"trajectory":4', b'"trajectory":1')), ("empty", b"")]
        for count, (text, damaged) in enumerate(damages, 1):
            checkpoint.write_bytes(damaged)
            self.assertRegex(self.result("hmc", path)["stderr"], text + ".*before it, after trajectory 3")
            self.assertTrue(self.aside()[f"00{count}/checkpoint"] == damaged)
            self.assert_same_chain("out", "whole")

        checkpoint.write_bytes(good.replace(b'_version":2', b'_version":3'))
        self.assert_fails("format version 3", "hmc", path)
        for name in ("checkpoint", "checkpoint.previous"):
            (self.out / name).write_bytes(good[:-1])
        self.assert_fails("checkpoint.previous: the file is cut short", "hmc", path, ranks=2)
        for name in ("checkpoint", "checkpoint.previous"):
            (self.out / name).unlink()
        self.assert_fails("but no checkpoint", "hmc", path)


if __name__ == "__main__":
    unittest.main()
