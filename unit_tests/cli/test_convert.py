"""trefoil convert, and the formats of openQCD and DDalphaAMG."""

import struct
import unittest

import numpy as np

from support import EXTENTS, CommandTest, lime_data, milc, nersc, plaquette, random_links, records


def openqcd(u, mean=None):
    t, z, y, x = u.shape[:4]
    links = [np.roll(u[..., mu, :, :], back, axis=3 - mu) for mu in (3, 0, 1, 2) for back in (0, 1)]
    sites = np.stack(links, axis=4).swapaxes(1, 3)
    odd = np.indices(sites.shape[:4]).sum(axis=0) % 2 == 1
    return struct.pack("<4id", t, x, y, z, 3 * (mean or plaquette(u))) + sites[odd].astype("<c16").tobytes()


def ddalphaamg(u):
    return struct.pack("<4id", *u.shape[:4], 3 * plaquette(u)) + u[..., ::-1, :, :].astype("<c16").tobytes()


class Convert(CommandTest):
    def convert(self, content, form, *options, ranks=1):
        out = self.folder / "out"
        self.info = self.result("convert", self.file(content), out, "--format", form, "--overwrite", *options,
                                ranks=ranks)
        self.assertEqual(self.info["format"], form)
        return np.load(out) if form == "npy" else out.read_bytes()

    def test_each_format_holds_its_bytes_on_any_rank_grid(self):
        u = random_links()
        for ranks, grid in [(1, "1,1,1,1"), (3, "1,3,1,1"), (2, "2,1,1,1")]:
            for bits, dtype in [(64, ">c16"), (32, ">c8")]:
                options = ["--precision", bits, "--ranks", grid]
                self.assertIn(lime_data(u, "ildg", dtype)[0][8:], self.convert(u, "ildg", *options, ranks=ranks))
                self.assertEqual((self.info["checksum"], self.info["precision"]), ("good", bits))
                header, data = self.convert(u, "nersc", *options, ranks=ranks).split(b"END_HEADER\n")
                self.assertTrue(nersc(u, dtype).endswith(b"END_HEADER\n" + data))
                self.assertIn(f"PLAQUETTE = {plaquette(u.astype(dtype).astype(complex)):.10f}\n".encode(), header)
                self.assertEqual(self.info["checksum"], "good")
            self.assertTrue(self.convert(u, "milc", "--ranks", grid, ranks=ranks)[84:] == milc(u, ">")[84:])
            written = self.convert(u, "openqcd", "--ranks", grid, ranks=ranks)
            self.assertTrue(written[:16] + written[24:] == openqcd(u)[:16] + openqcd(u)[24:])
            self.assertAlmostEqual(struct.unpack_from("<d", written, 16)[0], 3 * plaquette(u), delta=1e-13)
        np.testing.assert_array_equal(self.convert(u, "npy", "--precision", 32), u.astype("c8"))

    def test_headers_have_what_grid_asks_for(self):
        self.assertIn(b"\nSEQUENCE_NUMBER = 1\n", self.convert(random_links(), "nersc"))
        self.convert(random_links(), "ildg")
        found = records(self.folder / "out")
        self.assertEqual(list(found)[-4:], ["ildg-format", "ildg-data-lfn", "ildg-binary-data", "scidac-checksum"])
        self.assertTrue(found["ildg-data-lfn"].startswith(b"lfn://"))

    def test_the_plaquette_tells_openqcd_from_ddalphaamg(self):
        for extents, ranks, grid in [(EXTENTS, 1, "1,1,1,1"), (EXTENTS, 3, "1,3,1,1"), ([4, 2, 4, 4], 4, "1,1,2,2")]:
            u = random_links(extents)
            for write in (openqcd, ddalphaamg):
                np.testing.assert_array_equal(self.convert(write(u), "npy", "--ranks", grid, ranks=ranks), u)
                self.assertEqual(self.result("info", self.folder / "file")["format"], write.__name__)

    def test_an_open_question_needs_the_callers_word(self):
        unit = np.broadcast_to(np.eye(3, dtype=complex), (8, 2, 6, 4, 4, 3, 3))
        path = self.file(self.convert(unit, "openqcd"))
        self.assert_fails("fits both", "info", path, ranks=2)
        self.assertEqual(self.result("info", path, "--gauge-format", "openqcd")["extents"], EXTENTS)
        self.assertEqual(self.result("info", path, "--gauge-format", "ddalphaamg")["extents"], [2, 6, 4, 8])
        path = self.file(openqcd(random_links(), mean=0.25))
        self.assert_fails("fits neither", "info", path)
        self.assert_fails("wrong plaquette", "info", path, "--gauge-format", "openqcd")
        forced = self.result("info", path, "--gauge-format", "openqcd", "--ignore-checksum")
        self.assertEqual(forced["checksum"], "wrong")
        self.assert_fails("cut short", "info", self.file(path.read_bytes()[:-1]))

    def test_signs_and_rounding_errors_are_removed_on_request_alone(self):
        u = random_links()
        folded = u.copy()
        folded[-1, ..., 3, :, :] *= -1
        np.testing.assert_array_equal(self.convert(folded, "npy"), folded)
        self.assertIn("--remove-signs", self.info["stderr"])
        np.testing.assert_array_equal(self.convert(folded, "npy", "--remove-signs", "--ranks", "1,1,1,2", ranks=2), u)
        np.testing.assert_array_equal(self.convert(u, "npy", "--remove-signs"), u)
        self.assertIn("no boundary sign", self.info["stderr"])
        self.assertLess(abs(np.linalg.det(self.convert(1.001 * u, "npy", "--project")) - 1).max(), 1e-14)

    def test_a_refused_write_leaves_the_earlier_file(self):
        path, out = self.file(random_links()), self.file(b"earlier", "out")
        self.assert_fails("only the precision 32", "convert", path, out, "--format", "milc", "--precision", 64)
        self.assert_fails("is an input", "convert", path, path, "--format", "milc", status=2)
        self.assertEqual(out.read_bytes(), b"earlier")

    def test_a_full_disk_ends_all_ranks_whose_parts_interleave(self):
        # The limit lies in the second of the 16 MiB rounds in which an MPI may gather a slice of 28 MB.
        path = self.file(np.broadcast_to(np.eye(3, dtype="c8"), (2, 48, 32, 32, 4, 3, 3)))
        out = self.file(b"earlier", "out")
        limit = ["prlimit", f"--fsize={20 << 20}"]
        for grid in ("2,1,1,1", "1,2,1,1"):
            self.assert_fails("cannot write it", "convert", path, out, "--format", "ildg", "--precision", 64,
                              "--ranks", grid, ranks=2, wrapper=limit)
        self.assertEqual((out.read_bytes(), sorted(self.folder.iterdir())), (b"earlier", [path, out]))


if __name__ == "__main__":
    unittest.main()
