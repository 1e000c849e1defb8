"""Exponential clover, doublets, anisotropy, boundaries and stout links, through the command and in run files."""

import json
import os
import tomllib
import unittest
from pathlib import Path

import numpy as np

from hmc_support import HmcTest
from support import commas
from reference import REFERENCE, noise, noise_links

ANGLES = [-1.0, 0.1, -2.9, 1.0]
THETA = ["--theta", "0.3,-0.5,0.2,0"]
EXPONENTIAL = ["--clover", "exponential"]
FORMS = {"none": ["--even-odd", "none"], "asymmetric/odd": ["--parity", "odd"],
         "symmetric/even": ["--even-odd", "symmetric"]}
SHARED_VALUES = Path(os.environ["SAMPLES"]).parent / "reference" / "action_values.json"

RUN = """[lattice]
extents = [2, 2, 2, 4]
boundary = "open_sf"
sf_angles = [0, 0, -0.4, 0.1]
start = "hot"

[run]
trajectories = 3
length = 0.2
seed = 1
thermalisation = 1
output = "out"
save_every = 1

[[level]]
steps = 4

[[action]]
kind = "gauge"
beta = 5.6
c1 = -0.1
cg = [1.1, 0.9]

[[action]]
kind = "quarks"
flavours = 3
kappa = 0.12
csw = 1.2
clover = "exponential"
cf = 0.9
stout = { rho = 0.1, steps = 1 }
regularisation = { kind = "second", mu = 0.1 }
degree = 3
range = [0.01, 4]
force_tolerance = [1e-8, 1e-9]
"""


def boundary(kind):
    return ["--boundary", kind, *(["--sf-angles", commas(ANGLES)] if "sf" in kind else [])]


def bounded_links(sites, kind):
    u = noise_links(sites)
    if kind == "open":
        u[-1, ..., 3, :, :] = 0
    if kind == "sf":
        for k in range(3):
            u[0, ..., k, :, :] = np.diag(np.exp(1j * np.array([*ANGLES[:2], -sum(ANGLES[:2])]) / sites[3 - k]))
    return u


class Operators(HmcTest):
    def assert_force(self, expected, sites, kind, *options, ranks=1):
        shape = (*sites, 2, 4, 3) if "--epsilon" in options else (*sites, 4, 3)
        out = self.folder / "force.npy"
        result = self.result("force", "--gauge", self.file(bounded_links(sites, kind), "u"), "--kappa", 0.125, "--csw",
                             1.3, "--phi", self.file(noise(2, shape), "phi"), "--tolerance", 1e-13, "--out", out,
                             *boundary(kind), *options, ranks=ranks)
        force, norm2 = np.load(out), expected["force"]["norm2"]
        self.assertAlmostEqual(result["action"] / expected["action"], 1, delta=1e-11)
        self.assertAlmostEqual(result["force_norm2"] / norm2, 1, delta=1e-11)
        self.assertAlmostEqual(np.vdot(noise(99, force.shape), force),
                               complex(expected["force"]["re"], expected["force"]["im"]), delta=1e-11 * norm2**0.5)

    def test_every_option_reaches_the_operator(self):
        for name, kind, options in [
            ("anisotropic", "periodic", ["--space-hop", 0.7, "--csw-t", 0.8]),
            ("open_sf+exponential+doublet", "open_sf",
             [*EXPONENTIAL, *THETA, "--cf", "0.9,1.05", "--mu", 0.1, "--epsilon", 0.2]),
        ]:
            self.assert_force(REFERENCE[f"{name}/two_flavours/asymmetric/odd"], (12, 8, 6, 4), kind, *options,
                              "--parity", "odd", ranks=2)

    @unittest.skipUnless(SHARED_VALUES.exists(), "there is no action_values.json beside the sample files")
    def test_all_published_values(self):
        values = json.loads(SHARED_VALUES.read_text())
        for name, kind, options in [
            ("exponential", "periodic", EXPONENTIAL),
            ("exponential+mu", "periodic", [*EXPONENTIAL, "--mu", 0.07]),
            ("doublet", "periodic", ["--mu", 0.15, "--epsilon", 0.12]),
            ("anisotropic", "periodic", ["--space-hop", 0.7, "--csw-t", 0.8]),
            ("open", "open", [*THETA, "--cf", "0.9,0.9"]),
            ("sf", "sf", [*THETA, "--cf", "0.9,0.9"]),
            ("open_sf", "open_sf", [*THETA, "--cf", "0.9,1.05"]),
            ("open_sf+exponential", "open_sf", [*THETA, "--cf", "0.9,1.05", *EXPONENTIAL]),
        ]:
            for form, more in FORMS.items():
                with self.subTest(name=name, form=form):
                    self.assert_force(values[f"{name}/two_flavours/{form}"], (8, 4, 6, 4), kind, *options, *more)

    def test_check_passes_for_each_action(self):
        for options, ranks in [
            ([*boundary("sf"), *EXPONENTIAL, "--stout", "0.1,1", "--cf", "0.9,1.1"], 2),
            ([*boundary("open_sf"), "--mu", 0.1, "--epsilon", 0.2, "--even-odd", "symmetric"], 1),
            ([*boundary("open"), "--solver", "multigrid", "--block", "2,2,2,2", "--vectors", 4], 1),
            (["--space-hop", 0.5, "--csw-t", 2, "--stout", "0.1,2", "--stout-directions", "space"], 1),
        ]:
            checks = self.result("check", "--extents", "4,2,2,4", *options, ranks=ranks)["checks"]
            self.assertTrue(all(check["passed"] for check in checks), checks)

    def test_stout_quarks_see_the_smeared_links_and_the_force_is_on_the_thin_ones(self):
        operator = ["force", "--extents", "4,2,2,4", "--check"]
        thin, smeared = self.result(*operator), self.result(*operator, "--stout", "0.1,2")
        self.assertEqual(thin["plaquette"], smeared["plaquette"])
        self.assertGreater(abs(smeared["action"] / thin["action"] - 1), 1e-3)
        self.assertLess(smeared["derivative_error"], 1e-7)

    def test_a_propagator_vanishes_without_quarks_and_a_doublet_has_both_flavours(self):
        operator = ["solve", "--gauge", self.file(bounded_links((8, 2, 2, 2), "open")), "--kappa", 0.1, "--csw", 1,
                    "--mu", 0.1, *boundary("open")]
        pion = self.result(*operator, "--point", "0,0,0,1")["pion"]
        self.assertEqual([value > 0 for value in pion], [True] * 6 + [False] * 2)
        opposite = self.result(*[-0.1 if i == 8 else word for i, word in enumerate(operator)], "--point", "0,0,0,1")
        doublet = self.result(*operator, "--epsilon", 0, "--point", "0,0,0,1")["pion"]
        np.testing.assert_allclose(doublet, np.add(pion, opposite["pion"]), rtol=1e-8)
        self.assert_fails("which has no quarks", *operator, "--point", "0,0,0,0")

    def test_wrong_usage(self):
        for text, options in [
            ("--cf: it needs a --boundary", ["--cf", "0.9,1"]),
            ("not two numbers", ["--boundary", "open", "--cf", 0.9]),
            ("--sf-angles: it needs", ["--boundary", "open", "--sf-angles", "0,0,0,0"]),
            ("anisotropy is not defined", ["--boundary", "sf", "--space-hop", 0.5]),
            ("does not solve a doublet", ["--epsilon", 0.1, "--solver", "multigrid"]),
            ("--stout", ["--stout", "0.1,1.5"]),
        ]:
            self.assert_fails(text, "force", *options, status=2)


class Files(HmcTest):
    def test_a_boundary_goes_through_the_formats_and_is_never_run_as_another(self):
        for kind in ("open", "sf", "open_sf"):
            ildg, openqcd = self.folder / f"{kind}.lime", self.folder / f"{kind}.oqcd"
            made = self.result("heatbath", "--extents", "4,2,2,6", "--beta", 6, "--sweeps", 3, "--out", ildg,
                               *boundary(kind))
            converted = self.result("convert", ildg, openqcd, "--format", "openqcd")
            self.assertEqual(converted["boundary"], kind)
            self.assertAlmostEqual(converted["plaquette"], made["plaquette"], delta=1e-14)
            self.result("force", "--gauge", openqcd, "--kappa", 0.1, *boundary(kind), ranks=2)
            for path in (ildg, openqcd):
                self.assert_fails("boundar", "force", "--gauge", path, "--kappa", 0.1)


class RunFiles(HmcTest):
    def test_a_chain_keeps_its_boundary_and_its_physics(self):
        whole = self.hmc(RUN, output="whole")
        names = [term["name"] for term in whole["terms"]]
        self.assertEqual(names[:4], ["gauge", "regulator", "two_flavours", "one_flavour"])
        self.hmc(RUN, trajectories=2)
        self.assertEqual(self.hmc(RUN)["stderr"], "")
        self.assert_same_chain("out", "whole")
        for text, old, new in [("its chain has the boundary open_sf", "-0.4", "-0.5"),
                               ("cf was", "cf = 0.9", "cf = 0.8"),
                               ("degree was 3", "degree = 3", "degree = 4"),
                               ("the action was", "exponential", "standard")]:
            self.assert_fails(text, "hmc", self.run_file(RUN.replace(old, new)))
        self.hmc(RUN, start="out/cfg_000003.lime", output="next", trajectories=1)

    def test_a_tuned_file_has_the_same_physics(self):
        anisotropic = (Path(__file__).parents[2] / "examples/runs/production/hadspec.toml").read_text()
        doublet = RUN[:RUN.index('kind = "quarks"')] + 'kind = "doublet"\nkappa = 0.12\nmu = 0.2\nepsilon = 0.1\n'
        for name, text in {"bounded": RUN, "anisotropic": anisotropic, "doublet": doublet}.items():
            small = {"output": name, "extents": [2, 2, 2, 4], "length": 0.2}
            self.hmc(text, trajectories=1, **small)
            tuned = self.folder / "tuned.toml"
            self.result("tune", self.run_file(text, trajectories=2, **small), "--out", tuned, "--trajectories", 1)
            self.assertIn("level", tomllib.loads(tuned.read_text()))
            self.assertEqual(self.result("hmc", tuned)["trajectories"], 2)

    def test_any_number_of_flavours_is_that_many_terms(self):
        plain = RUN[:RUN.index("regularisation")]
        names = [term["name"] for term in self.hmc(plain, flavours=5, trajectories=1)["terms"]]
        self.assertEqual(names[1:4], ["two_flavours", "two_flavours_2", "one_flavour"])

    def test_what_is_not_defined_is_refused_with_its_line(self):
        for old, new, text in [
            ("cf = 0.9", "space_hop = 0.5", "line 30: space_hop is anisotropic, which is not defined with the"),
            ("steps = 1 }", 'steps = 1, directions = [0, 1, 2] }', "line 31: directions is anisotropic"),
            ("cg = [1.1, 0.9]", "weights = { space_plaquette = 1, time_plaquette = 2 }", "line 22: weights is aniso"),
            ('"open_sf"', '"open"', "line 4: sf_angles needs"),
            ('boundary = "open_sf"\nsf_angles = [0, 0, -0.4, 0.1]', "\n", "line 22: cg needs a boundary"),
            ("cf = 0.9", "mu = 0.1", "line 32: regularisation needs"),
            ("cf = 0.9", "hasenbusch_schur_mu = [0.05]", "line 30: hasenbusch_schur_mu must lie above"),
            ("range = [0.01, 4]", "", "line 33: degree needs a range"),
            ("flavours = 3", "flavours = 2", 'line 33: action has no key "degree"'),
            ("2, 4]", "4, 2]", "line 3: boundary needs at least 4 time slices"),
        ]:
            self.assert_fails(text, "hmc", self.run_file(RUN.replace(old, new)))
        self.assertFalse((self.folder / "out").exists())


if __name__ == "__main__":
    unittest.main()
