#include <fmt/core.h>

#include "long_call.hpp"
#include "options.hpp"

namespace trefoil::python {
namespace {

void bind_multigrid(nb::module_& module) {
  bind_options<MultigridOptions>(module, "The levels of a `Multigrid`. What is left out is chosen.");
  using Level = MultigridLevel;
  bind_record<Level>(module, "MultigridLevel", "One coarse level.",
                     Member{"block", &Level::block, "In sites of the level above."},
                     Member{"extents", &Level::extents, "Of this level, over all ranks."},
                     Member{"vectors", &Level::vectors, "A site has twice as many components."},
                     Member{"mu_factor", &Level::mu_factor, "Its twisted mass over that of the fine operator."});
  bind_record<MultigridPlan>(module, "MultigridPlan", "The levels of a `Multigrid`, and their memory.",
                             Member{"levels", &MultigridPlan::levels, "The coarse ones."},
                             Member{"bytes", &MultigridPlan::bytes, "About the most that a set-up takes on a rank."});
  using Counts = MultigridCounts;
  bind_record<Counts>(module, "MultigridCounts", "How often a `Multigrid` has done each of its jobs.",
                      Member{"setups", &Counts::setups, "The first included."},
                      Member{"refreshes", &Counts::refreshes, "Of the vectors."},
                      Member{"rebuilds", &Counts::rebuilds, "Of the coarse operators."});
  def_with_options(
      module, "plan_multigrid",
      +[](const MultigridOptions& o, const Lattice& lattice) { return plan_multigrid(lattice, o); },
      "What a `Multigrid` would build. It allocates nothing.", "lattice"_a);

  nb::class_<Multigrid> type(
      module, "Multigrid",
      "Adaptive multigrid, for the keyword `multigrid` of a solve. It serves any `CloverDirac` on "
      "its lattice, and keeps itself up to date.");
  def_with_options(
      type, "__init__", +[](const MultigridOptions& o, Multigrid* self, const Dirac& m) { new (self) Multigrid(m, o); },
      "Sets it up for `m`, which should be the lightest operator that it is to serve.", "m"_a);
  def_with_options(
      type, "__init__",
      +[](const MultigridOptions& o, Multigrid* self, const Dirac& m, const SpinorField<float>& vectors) {
        new (self) Multigrid(m, vectors, o);
      },
      "Takes the vectors of an earlier set-up.", "m"_a, "stored"_a);
  type.def_prop_ro("plan", &Multigrid::plan, nb::rv_policy::copy, "Its levels.")
      .def_prop_ro("counts", &Multigrid::counts, nb::rv_policy::copy, "What it has done so far.")
      .def("rebuild", &Multigrid::rebuild, "Computes the coarse operators from the present links.")
      .def("refresh", &Multigrid::refresh, "Improves the vectors for the present links.")
      .def("set_up", &Multigrid::set_up, "Starts again from random vectors.")
      .def("vectors", &Multigrid::vectors, "Those of the first coarse level, for `write_vectors`.");
}

void bind_solver_options(nb::module_& module) {
  nb::enum_<Method>(module, "Method", "The Krylov method of a solve.")
      .value("cg", Method::cg, "On the normal equations. It converges for any invertible operator.")
      .value("bicgstab", Method::bicgstab, "Usually the fastest without a twist.")
      .value("gcr", Method::gcr, "Restarted.");
  nb::enum_<InnerPrecision>(module, "InnerPrecision", "The precision of the iterations.")
      .value("automatic", InnerPrecision::automatic)
      .value("fixed16", InnerPrecision::fixed16)
      .value("single", InnerPrecision::single)
      .value("full", InnerPrecision::full);
  nb::enum_<Start>(module, "Start", "Whether a solve starts from 0, or from the x that is passed in.")
      .value("zero", Start::zero)
      .value("guess", Start::guess);
  nb::enum_<Stop>(module, "Stop", "Where the residual must meet the tolerance.")
      .value("every_slice", Stop::every_slice, "Also on each time slice, in proportion to the solution there.")
      .value("whole_lattice", Stop::whole_lattice, "Only on the whole lattice.");
  bind_record<SolverReport>(
      module, "SolverReport", "What a solve has reached.",
      Member{"iterations", &SolverReport::iterations, "Over all restarts and precisions."},
      Member{"residual", &SolverReport::residual, "Relative to the source; the worst of a batch."});
  bind_options<SolverOptions>(module, "How a system is solved. The defaults serve any invertible operator.");
}

template <auto solver, class... Argument>
SolverReport watched_solve(SolverOptions options, Spinors& x, const Argument&... arguments) {
  LongCall call(x, "solve");
  call.fill_up_to(options.tolerance);
  return solver(x, arguments..., options);
}

void watch_pairs(EigenOptions& options, LongCall& call) {
  watch(options.progress, call, [count = options.count](int applications, int converged) {
    return std::pair(fmt::format("{} applications", applications), 1.0 * converged / count);
  });
}

Eigenpairs watched_eigenpairs(EigenOptions options, const LinearOperator<double>& m, const Spinors& like) {
  LongCall call(like, "eigenpairs");
  watch_pairs(options, call);
  return lowest_eigenpairs(m, like, options);
}

Eigenpairs watched_spectrum(EigenOptions options, const Dirac& m) {
  LongCall call(m.links(), "eigenpairs");
  watch_pairs(options, call);
  return measure_spectrum(m, options);
}

}  // namespace

void bind_solvers(nb::module_& module) {
  bind_multigrid(module);
  bind_solver_options(module);
  using Operator = LinearOperator<double>;
  constexpr SolverReport (*fine_solve)(Spinors&, const Operator&, const Spinors&, const SolverOptions&) = solve;
  def_with_options(module, "solve", watched_solve<fine_solve, Operator, Spinors>, "Solves M x = b, and overwrites x.",
                   "x"_a, "m"_a, "b"_a);
  def_with_options(module, "solve_adjoint", watched_solve<solve_adjoint<double>, Operator, Spinors>,
                   "Solves M^dagger x = b.", "x"_a, "m"_a, "b"_a);
  def_with_options(module, "solve_normal", watched_solve<solve_normal<double>, Operator, Spinors>,
                   "Solves M^dagger M x = b.", "x"_a, "m"_a, "b"_a);
  def_with_options(module, "solve_shifted",
                   watched_solve<solve_shifted<double>, Operator, std::vector<double>, Spinors>,
                   "Solves (M^dagger M + shifts[i]) x_i = b, for a batch x with a member for each shift.", "x"_a, "m"_a,
                   "shifts"_a, "b"_a);
  def_with_options(module, "solve_dirac", watched_solve<solve_dirac<double>, Dirac, Spinors>,
                   "Solves (T - kappa H) x = b on all sites, iterating on the Schur form that `m` is.", "x"_a, "m"_a,
                   "b"_a);

  bind_options<EigenOptions>(module, "What `lowest_eigenpairs` is to find.");
  bind_record<Eigenpairs>(module, "Eigenpairs", "The lowest eigenvalues of M^dagger M, and their vectors.",
                          Member{"values", &Eigenpairs::values, "Rising, and each as often as it occurs."},
                          Member{"residuals", &Eigenpairs::residuals, "The true norms of M^dagger M v - value v."},
                          Member{"upper_bound", &Eigenpairs::upper_bound, "A tenth above the largest eigenvalue."},
                          Member{"applications", &Eigenpairs::applications, "Of M^dagger M."})
      .def_ro("vectors", &Eigenpairs::vectors, "An orthonormal batch.");
  def_with_options(module, "lowest_eigenpairs", watched_eigenpairs,
                   "By Lanczos. `like` is any field that `m` acts on, and is only looked at.", "m"_a, "like"_a);
  def_with_options(module, "measure_spectrum", watched_spectrum,
                   "The same for a Dirac operator. For a few pairs of light quarks, it uses multigrid.", "m"_a);
}

}  // namespace trefoil::python
