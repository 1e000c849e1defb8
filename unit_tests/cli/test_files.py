"""trefoil info, on each format and its oddities."""

import gzip
import unittest

import numpy as np

from support import EXTENTS, CommandTest, commas, ildg, lime_data, milc, nersc, plaquette, random_links, record, xml

U = random_links()


def flipped(content, at):
    content = bytearray(content)
    content[at] ^= 1
    return bytes(content)


def scidac(u):
    """With another field before the links and after them."""
    other = record("scidac-private-record-xml", xml(typesize=8, datacount=1)) + record("scidac-binary-data", bytes(64))
    other += record("scidac-checksum", xml(suma="1", sumb="2"))
    links = record("scidac-private-record-xml", xml(typesize=72, datacount=4)) + b"".join(lime_data(u, "scidac", ">c8"))
    return record("scidac-private-file-xml", xml(dims="4 6 2 8 ")) + other + links + other


class Files(CommandTest):
    def assert_reads(self, content, kind, precision, checksum, *options, ranks=1):
        info = self.result("info", self.file(content), *options, ranks=ranks)
        self.assertEqual([info[key] for key in ("format", "extents", "precision", "checksum")],
                         [kind, EXTENTS, precision, checksum])
        tolerance = 1e-14 if precision == 64 else 1e-7
        self.assertAlmostEqual(info["plaquette"], plaquette(U), delta=tolerance)
        self.assertAlmostEqual(info["link_trace"], np.einsum("...ii", U).real.mean() / 3, delta=tolerance)
        self.assertEqual(info["stderr"] != "", checksum == "wrong", info["stderr"])

    def test_each_format_on_several_grids(self):
        for ranks, grid in [(1, "1,1,1,1"), (3, "1,3,1,1"), (4, "2,1,1,2")]:
            for case in [
                (nersc(U, "<c16", rows=2), "nersc", 64, "good"),
                (ildg(U), "ildg", 64, "good"),
                (milc(U, ">"), "milc", 32, "good"),
                (np.asfortranarray(U), "npy", 64, "none"),
            ]:
                with self.subTest(case[1], grid=grid):
                    self.assert_reads(*case, "--ranks", grid, ranks=ranks)

    def test_oddities(self):
        cases = {
            "CRLF": (nersc(U, newline="\r\n"), "nersc", 64, "good"),
            "no float key": (nersc(U, ">c8", 2, FLOATING_POINT=None), "nersc", 32, "good"),
            "byte order by checksum": (nersc(U, "<c8", FLOATING_POINT="IEEE32"), "nersc", 32, "good"),
            "loose keys": (nersc(U, DIMENSION_1='"4"', extra=["ID =", "a=1", "a = 2", "note"]), "nersc", 64, "good"),
            "short plaquette": (nersc(U, CHECKSUM=None, PLAQUETTE=f"{plaquette(U):.3e}"), "nersc", 64, "none"),
            "little-endian MILC": (milc(U), "milc", 32, "good"),
            "foreign records": (record("odd", "abc") + ildg(U, ">c8") + record("lfn", "x") + b"\n", "ildg", 32, "good"),
            "several fields": (scidac(U), "scidac", 32, "good"),
            "MILC from Chroma": (milc(U)[:88] + bytes(8) + milc(U)[96:], "milc", 32, "none"),
            "ILDG with two rows": (ildg(U[..., :2, :], rows=2), "ildg", 64, "good"),
            "byte-order mark": (b"\xef\xbb\xbf" + nersc(U), "nersc", 64, "good"),
            "empty lines": (b"\r\n \n" + nersc(U) + b"\n", "nersc", 64, "good"),
            "npy": (U, "npy", 64, "none"),
            "big-endian complex64": (U.astype(">c8"), "npy", 32, "none"),
        }
        for name, case in cases.items():
            with self.subTest(name):
                self.assert_reads(*case)

    def test_a_file_without_extents(self):
        data = lime_data(U, "ildg", ">c8")[0]
        self.assert_fails("does not state its extents", "info", self.file(data))
        self.assert_fails("too long", "info", self.file(data), "--extents", "2,2,2,2")
        self.assert_reads(data, "ildg", 32, "none", "--extents", commas(EXTENTS))
        self.assert_fails("has the extents 4,6,2,8, not", "info", self.file(milc(U)), "--extents", "6,4,2,8")

    def test_a_wrong_checksum_needs_the_override(self):
        for content, at, kind, precision in [(nersc(U), -1, "nersc", 64), (milc(U), -4, "milc", 32),
                                             (ildg(U), ildg(U).rindex(b"\x45\x67\x89\xab") - 1, "ildg", 64)]:
            with self.subTest(kind):
                path = self.file(flipped(content, at))
                for ranks in (1, 3):
                    self.assert_fails("wrong checksum: the file states", "info", path, ranks=ranks)
                self.assert_reads(flipped(content, at), kind, precision, "wrong", "--ignore-checksum")
        self.assert_fails("wrong plaquette", "info", self.file(nersc(U, DIMENSION_1=6, DIMENSION_2=4)))

    def test_cut_files(self):
        for ranks in (1, 3):
            self.assert_fails("empty", "info", self.file(b""), ranks=ranks)
        for content in [nersc(U), milc(U), ildg(U), self.file(U).read_bytes()]:
            size = len(content)
            for length, ranks in [(40, 1), (40, 3), (size // 2, 1), (size - 1, 1), (size - 1, 3)]:
                with self.subTest(content[:6], length=length):
                    self.assert_fails("cut short", "info", self.file(content[:length]), ranks=ranks)

    def test_refusals_name_their_cause(self):
        spoilt = U.copy()
        spoilt[7, 1, 5, 2, 0, 1, 1] = np.nan
        cases = {
            "only 4D_SU3_GAUGE": nersc(U, DATATYPE="4D_SU2_GAUGE"),
            "DIMENSION_3 is": nersc(U, DIMENSION_3="2.5"),
            "no DIMENSION_4": nersc(U, DIMENSION_4=None),
            "gives DIMENSION_2 twice": nersc(U, extra=["DIMENSION_2 = 8"]),
            "FLOATING_POINT is": nersc(U, FLOATING_POINT="CRAY"),
            "not between 2 and": nersc(U, DIMENSION_1=2000000000),
            "in its first 1048576 bytes": b"BEGIN_HEADER\n" * 100000,
            "too long": nersc(U) + bytes(576),
            "natural order": milc(U, site_order=1),
            "old format": milc(U, magic=59354),
            "only su3gauge": ildg(U, field="su2gauge"),
            "<rows> is 1": ildg(U, rows=1),
            "not 32 or 64": ildg(U, precision=16),
            "more than 10000": record("odd", "") * 10001,
            "more than 16777216 bytes of metadata": record("scidac-record-xml", bytes(2**20)) * 17,
            "no record with an SU(3)": record("scidac-private-record-xml", "<" * 2**20)
            + record("scidac-binary-data", "") * 9999,
            'PLAQUETTE is "1e999"': nersc(U, PLAQUETTE="1e999"),
            'PLAQUETTE is "nan"': nersc(U, PLAQUETTE="nan"),
            "extent 5 in direction y is odd": U[:, :, :5],
            "not (T, Z, Y, X, 4, 3, 3)": U.reshape(-1, 3, 3),
            "save it as complex128": np.zeros(U.shape, int),
            "at site 2,5,1,7": spoilt,
            "gzip": gzip.compress(milc(U)),
            "not recognised": b"no gauge field",
        }
        for text, content in cases.items():
            with self.subTest(text):
                self.assert_fails(text, "info", self.file(content))
        self.assert_fails("No such file", "info", self.folder / "absent", ranks=2)
        self.assert_fails("directory", "info", self.folder)

    def test_links_off_su3_are_reported(self):
        folded = U.copy()
        folded[-1, ..., 3, :, :] *= -1
        self.assertIn("boundary sign", self.result("info", self.file(folded))["stderr"])
        self.assertIn("off unitarity", self.result("info", self.file(1.01 * U))["stderr"])


if __name__ == "__main__":
    unittest.main()
