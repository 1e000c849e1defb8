"""The Python package, on any number of ranks. Each rank runs every test."""

import copy
import gc
import importlib.util
import itertools
import os
import signal
import unittest

import numpy as np

import trefoil as tf
from package_support import EXTENTS, LAST, QUARKS, PackageTest, dense, gaussian
from support import plaquette, random_links


class Arrays(PackageTest):
    def test_any_strides_and_types_of_numbers_mean_the_same(self):
        block = self.links[self.lattice.block]
        self.assertAlmostEqual(tf.plaquette(self.u), plaquette(self.links), 13)
        frozen = block.copy()
        frozen.flags.writeable = False
        spread = np.repeat(block, 2, axis=-1)[..., ::2]
        for values in (np.asfortranarray(block), block.astype(">c16"), block.tolist(), frozen, spread):
            u = tf.GaugeField(self.lattice)
            u.upload(values)
            np.testing.assert_array_equal(u.download(), block)
        u.upload(np.broadcast_to(np.eye(3, dtype=int), block.shape))
        self.assertEqual(tf.plaquette(u), 1)

    def test_what_one_rank_refuses_all_do(self):
        block = self.u.download()
        for wrong, text in [(block.reshape(-1), "shape"), (block.swapaxes(2, 3), "shape"), (block.astype(str), "cast"),
                            (None, "cast"), (block * np.nan, "finite")]:
            with self.assertRaisesRegex((ValueError, TypeError, tf.Error), text):
                self.u.upload(wrong if LAST else block)
        np.testing.assert_array_equal(self.u.download(), block)

    def test_arrays_pass_through_dlpack(self):
        class Foreign:
            def __init__(self, array):
                self.__dlpack__ = array.__dlpack__
                self.__dlpack_device__ = array.__dlpack_device__

        x = gaussian(tf.SpinorField(self.lattice, batch=3, flavours=2))
        expected = x.download()
        for dtype, wrap in itertools.product((np.complex128, np.complex64), (Foreign, lambda a: a)):
            array = np.zeros(expected.shape, dtype)
            tf.export_array(wrap(array), x)
            np.testing.assert_array_equal(array, expected.astype(dtype))
            y = tf.SpinorField(self.lattice, batch=3, flavours=2)
            tf.import_array(y, wrap(array))
            np.testing.assert_array_equal(y.download(), x.download().astype(dtype))

    def test_an_array_that_would_be_misread_is_refused(self):
        block = self.u.download()
        for wrong, text in [(np.asfortranarray(block), "contiguous"), (block.astype(">c16"), "complex128"),
                            (block.view(float), "complex128"), (block[1:], "shape"), (block.tolist(), "complex128")]:
            with self.assertRaisesRegex((ValueError, TypeError, tf.Error), text):
                tf.import_array(self.u, wrong if LAST else block)
        block.flags.writeable = False
        tf.import_array(self.u, block)
        with self.assertRaisesRegex(TypeError, "writable"):
            tf.export_array(block, self.u)

    def test_a_file_brings_its_lattice(self):
        lattice = tf.Lattice(EXTENTS, boundary=tf.TimeBoundary(kind=tf.BoundaryKind.sf, sf_angles=(1, 2, 3, 4)))
        u = tf.GaugeField(lattice)
        tf.draw_links(u, width=0.3)
        tf.write_gauge(self.folder / "cfg", u, note="<é>")
        self.assertEqual(tf.inspect_gauge_file(self.folder / "cfg").note, "<é>")
        read = tf.read_gauge(self.folder / "cfg")
        self.assertEqual(read.lattice.boundary.sf_angles, [1, 2, 3, 4])
        self.assertNotEqual(read.lattice, lattice)
        np.testing.assert_array_equal(read.download(), u.download())
        with self.assertRaisesRegex(tf.Error, "boundary"):
            tf.read_gauge(self.u, self.folder / "cfg")


@unittest.skipIf(tf.gpu_index() < 0, "needs a GPU build")
class GpuArrays(PackageTest):
    def module(self, name):
        if not importlib.util.find_spec(name):
            self.skipTest(f"needs {name}")
        return importlib.import_module(name)

    def test_cupy_arrays_stay_on_the_device(self):
        cupy = self.module("cupy")
        x, y = gaussian(tf.SpinorField(self.lattice, batch=3)), tf.SpinorField(self.lattice, batch=3)
        with cupy.cuda.Device(tf.gpu_index()):
            for dtype in (np.complex128, np.complex64):
                array = cupy.zeros(x.download().shape, dtype)
                tf.export_array(array, x)
                np.testing.assert_array_equal(array.get(), x.download().astype(dtype))
                tf.import_array(y, 2 * array)
                np.testing.assert_array_equal(y.download(), 2 * x.download().astype(dtype))
            with self.assertRaisesRegex((ValueError, tf.Error), "contiguous"):
                tf.import_array(y, cupy.asfortranarray(array))

    def test_pytorch_finishes_its_work_on_a_tensor_first(self):
        torch = self.module("torch")
        torch.cuda.set_device(tf.gpu_index())
        x, y = gaussian(tf.SpinorField(self.lattice)), tf.SpinorField(self.lattice)
        tensor = torch.zeros(x.download().shape, dtype=torch.complex128, device="cuda")
        tf.export_array(tensor, x)
        with torch.cuda.stream(torch.cuda.Stream()):
            for factor in (2, 4):  # the first round loads kernels, which waits for the whole GPU
                torch.cuda._sleep(200_000_000)
                tensor *= 2
                tf.import_array(y, tensor)
                np.testing.assert_array_equal(y.download(), factor * x.download())
        with self.assertRaisesRegex((BufferError, RuntimeError, tf.Error), "conjugate"):
            tf.import_array(y, tensor.conj())


class Solvers(PackageTest):
    def test_a_solution_is_that_of_the_dense_matrix(self):
        if tf.world().size > 1:
            self.skipTest("the matrix is built on one rank")
        u = tf.GaugeField(tf.Lattice((2, 2, 2, 2)))
        u.upload(random_links([2, 2, 2, 2]))
        m = tf.CloverDirac(u, kappa=0.11, csw=1.2, mu=0.1)
        matrix, b, x = dense(m), gaussian(m.spinors()), m.spinors()
        normal = matrix.conj().T @ matrix
        for solve, a in [(tf.solve, matrix), (tf.solve_adjoint, matrix.conj().T), (tf.solve_normal, normal)]:
            self.assertLess(solve(x, m, b, tolerance=1e-12).residual, 1e-12)
            np.testing.assert_allclose(a @ x.download().ravel(), b.download().ravel(), atol=1e-10)
        for pairs in (tf.lowest_eigenpairs(m, b, count=3), tf.measure_spectrum(m, count=3)):
            np.testing.assert_allclose(pairs.values, np.linalg.eigvalsh(normal)[:3], 1e-8)

    def test_an_operator_can_be_written_in_python(self):
        m = tf.CloverDirac(self.u, kappa=0.11, csw=1.2)

        class Shifted(tf.LinearOperator):
            def apply(self, out, psi, adjoint=False):
                m.apply(out, psi, adjoint)
                tf.axpby(out, -0.5j if adjoint else 0.5j, psi, 1)
                self.kept = psi

        shifted, b, x, back = Shifted(), gaussian(m.spinors()), m.spinors(), m.spinors()
        tf.solve(x, shifted, b)
        self.lattice.release_scratch()
        self.assertTrue(np.isfinite(tf.norm2(shifted.kept)))
        shifted.apply(back, x)
        np.testing.assert_allclose(back.download(), b.download(), atol=1e-8)

    def test_an_operator_that_is_wrong_raises_on_every_rank(self):
        class Failing(tf.LinearOperator):
            def apply(self, out, psi, adjoint=False):
                if LAST:
                    raise ZeroDivisionError("mine")

        class Returning(tf.LinearOperator):
            def apply(self, out, psi, adjoint=False):
                return psi

        b, x = gaussian(tf.SpinorField(self.lattice)), tf.SpinorField(self.lattice)
        with self.assertRaisesRegex(ZeroDivisionError if LAST else tf.Error, "mine"):
            tf.solve(x, Failing(), b)
        with self.assertRaisesRegex(TypeError, "return nothing"):
            tf.solve(x, Returning(), b)
        with self.assertRaisesRegex(NotImplementedError, "must define apply"):
            tf.solve(x, tf.LinearOperator(), b)
        self.assertEqual(tf.norm2(x), 0)

    def test_ctrl_c_on_one_rank_stops_a_solve_on_all(self):
        m = tf.CloverDirac(self.u, QUARKS)
        b, x = gaussian(m.spinors()), m.spinors()
        steps = []

        def progress(report):
            steps.append(report.iterations)
            if len(steps) == 3:
                os.kill(os.getpid(), signal.SIGINT)

        with self.assertRaises(KeyboardInterrupt):
            tf.solve(x, m, b, progress=progress if LAST else None)
        self.assertLessEqual(len(steps), 4)
        self.assertEqual(tf.norm2(x), 0)

    def test_options_are_checked_and_have_the_defaults_of_cpp(self):
        m = tf.CloverDirac(self.u, kappa=0.1)
        self.assertEqual(tuple(m.parameters.theta), tf.antiperiodic)
        self.assertIn("kappa=0.1, csw=0.0", repr(m.parameters))
        with self.assertRaisesRegex(tf.Error, "kappa"):
            tf.CloverDirac(self.u, csw=1)
        with self.assertRaises(TypeError):
            tf.solve(m.spinors(), m, m.spinors(), tolerence=1e-3)
        with self.assertRaises(TypeError):
            tf.CloverDirac(self.u, kappa=0.1, clover=True)
        with self.assertRaises(TypeError):
            tf.covariant_shift(m.spinors(), self.u, m.spinors(), 0, +1)
        with self.assertRaisesRegex(tf.Error, "iteration limit"):
            tf.solve(m.spinors(), m, gaussian(m.spinors()), max_iterations=2)

    def test_objects_may_be_collected_in_any_order(self):
        lattice = tf.Lattice((4, 4, 4, 8))
        u = tf.GaugeField(lattice)
        tf.draw_links(u, width=0.3)
        m = tf.CloverDirac(tf.SmearedLinks(u, tf.StoutSmearing(rho=0.1)).smeared(), QUARKS)
        multigrid = tf.Multigrid(m, blocks=[(2, 2, 2, 2)], vectors=[4], setup_rounds=1)
        tf.write_vectors(self.folder / "vectors", multigrid.vectors())
        stored = tf.Multigrid(m, tf.read_vectors(lattice, self.folder / "vectors"), blocks=[(2, 2, 2, 2)])
        options = tf.ForceOptions(solver=tf.SolverOptions(multigrid=stored)).solver
        phi = gaussian(m.spinors(batch=2)).member(1)
        expected = tf.two_flavour_action(m, phi)
        del lattice, u, multigrid, stored
        gc.collect()
        report = tf.two_flavour_force(tf.MomentumField(phi.lattice), m, phi, solver=options)
        self.assertAlmostEqual(report.action / expected.action, 1, 9)
        self.assertNotEqual(report.solver.iterations, expected.solver.iterations)


class TwoFlavours(tf.ActionTerm):
    def __init__(self, links):
        super().__init__()
        self.links = links
        self.m = tf.CloverDirac(links.smeared(), QUARKS)
        self.phi = self.m.spinors()

    def refresh(self, seed):
        tf.draw_pseudofermion(self.phi, self.m, seed)

    def solution(self):
        x = self.m.spinors()
        tf.solve_normal(x, self.m, self.phi, tolerance=1e-13)
        return x

    def add_action(self, action):
        action.add(1, self.phi, self.solution())
        action.add_log_det(self.m, 1, tf.Parity.odd)
        self.lent = action

    def add_force(self, force):
        force.add_pseudofermion(self.links, self.m, self.solution())
        force.add_log_det(self.links, self.m, 1, tf.Parity.odd)


class Hmc(PackageTest):
    def chain(self, u, *terms, steps=3):
        inner = tf.IntegratorLevel(steps=2, terms=[tf.gauge_term(u, 5.0, c1=tf.symanzik_c1)])
        return tf.Hmc(u, [tf.IntegratorLevel(steps=steps, terms=terms), inner], length=0.2, seed=4)

    def test_a_term_in_python_has_the_force_of_its_action(self):
        stout = tf.StoutSmearing(rho=0.1)

        def started(u):
            term = TwoFlavours(tf.SmearedLinks(u, stout))
            term.phi = gaussian(term.phi)
            return term

        def action(u):
            total = tf.ActionSum(u.lattice)
            started(u).add_action(total)
            return total.value()

        p = tf.MomentumField(self.lattice)
        tf.ForceAccumulator(p).add(started(self.u), -0.5)
        tf.axpby(p, -3, p, 1)
        self.assertLess(tf.derivative_error(self.u, p, action), 1e-7)

    def test_a_term_in_python_keeps_the_energy(self):
        term = TwoFlavours(tf.SmearedLinks(self.u))
        start = copy.deepcopy(self.u)
        coarse = self.chain(self.u, term).trajectory(1, metropolis=False)
        tf.copy(self.u, start)
        fine = self.chain(self.u, TwoFlavours(tf.SmearedLinks(self.u)), steps=6).trajectory(1, metropolis=False)
        self.assertAlmostEqual(coarse.delta_h / fine.delta_h, 4, delta=0.3)
        self.assertEqual([t.name for t in fine.terms], ["TwoFlavours", "gauge"])
        with self.assertRaisesRegex(tf.Error, "has ended"):
            term.lent.value()

    def test_smeared_links_cannot_be_written(self):
        smeared = tf.SmearedLinks(self.u, tf.StoutSmearing(rho=0.1)).smeared()
        before = smeared.download()
        for write in (lambda u: tf.draw_links(u, width=0.1), lambda u: u.upload(before), lambda u: tf.copy(u, self.u),
                      lambda u: tf.Hmc(u, [tf.IntegratorLevel(steps=2, terms=[tf.gauge_term(u, 1.0)])]).trajectory(1)):
            with self.assertRaisesRegex(tf.Error, "smeared links cannot be written"):
                write(smeared)
            np.testing.assert_array_equal(smeared.download(), before)
        own = copy.deepcopy(smeared)
        tf.copy(own, self.u)
        np.testing.assert_array_equal(own.download(), self.u.download())

    def test_an_exception_leaves_the_links_as_they_were(self):
        class Interrupted(tf.ActionTerm):
            forces = 0

            def add_action(self, action):
                pass

            def add_force(self, force):
                self.forces += 1
                if LAST and self.forces == 3:
                    raise KeyboardInterrupt

        class Returning(Interrupted):
            def add_action(self, action):
                return 1.0

        before = self.u.download()
        hmc = self.chain(self.u, Interrupted())
        with self.assertRaises(KeyboardInterrupt):
            hmc.trajectory(1)
        np.testing.assert_array_equal(self.u.download(), before)
        self.assertLess(hmc.check_reversibility(1).links, 1e-12)
        with self.assertRaisesRegex(TypeError, "return nothing"):
            self.chain(self.u, Returning()).trajectory(1)
        self.assertIsNone(hmc.failed_links())
        hmc = self.chain(self.u, tf.two_flavour_term(self.u, QUARKS, solver=tf.SolverOptions(max_iterations=2)))
        with self.assertRaisesRegex(tf.Error, "trajectory 5, term two_flavours"):
            hmc.trajectory(5)
        np.testing.assert_array_equal(hmc.failed_links().download(), before)
        with self.assertRaises((TypeError, tf.Error)):
            self.chain(self.u, None)
        with self.assertRaises(AttributeError):
            tf.IntegratorLevel().terms.append(Interrupted())
        self.assertEqual(tf.world().sum(tf.world().rank + 1), tf.world().size * (tf.world().size + 1) / 2)

    def test_the_librarys_terms_can_be_tuned(self):
        heavy = tf.DiracParameters(kappa=0.11, csw=1.2, even_odd=tf.EvenOdd.asymmetric, schur_mu=0.8)
        terms = [tf.gauge_term(self.u, 5.0), *tf.split_two_flavour_terms(self.u, QUARKS, [heavy]),
                 *tf.one_flavour_pieces(self.u, QUARKS, schur_mu=[1.0], range=tf.SpectralRange(least=0.01, largest=4))]
        texts = []
        tuned = tf.tune_levels(self.u, terms, 0.2, trajectories=2, costs=tf.Costs.counted, progress=texts.append)
        self.assertIn("delta H", texts[-1])
        hmc = tf.Hmc(self.u, tuned.levels, length=0.2)
        self.assertEqual(len(hmc.term_names), 5)
        self.assertLess(abs(hmc.trajectory(1).delta_h), 1)
        self.assertNotEqual(hmc.seed, tf.Hmc(self.u, tuned.levels).seed)


class Measurements(PackageTest):
    def test_the_pion_is_the_norm_of_the_propagator(self):
        m = tf.CloverDirac(self.u, QUARKS)
        b, x = tf.SpinorField(self.lattice, batch=12), tf.SpinorField(self.lattice, batch=12)
        tf.set_point_source(b, (0, 0, 0, 0))
        tf.solve_dirac(x, m, b)
        mesons = tf.measure_mesons(m, channels=[tf.MesonChannel()])
        np.testing.assert_allclose(mesons.pp, tf.time_slice_norm2(x), 1e-8)
        np.testing.assert_allclose(mesons.channels[0], mesons.pp, 1e-12)
        self.assertEqual(tf.determinant_sign(m), 1)
        self.assertLess(tf.log_reweighting_factor(m, tf.Regularisation(mu=0.05)), 0)

    def test_the_flow_smooths_links(self):
        flowed = self.u.copy()
        flow = tf.wilson_flow(flowed, step=0.05, time=0.2)
        np.testing.assert_allclose(flow.time, [0, 0.05, 0.1, 0.15, 0.2])
        self.assertAlmostEqual(flow.clover_energy[0], tf.clover_observables(self.u).energy_density, 12)
        self.assertAlmostEqual(flow.slices[-1].charge.sum(), tf.clover_observables(flowed).topological_charge, 12)
        self.assertGreater(tf.plaquette(flowed), tf.plaquette(self.u))


if __name__ == "__main__":
    unittest.main()
