// Each round takes the residuals r of the open systems, and solves M^dagger y = r and M dx = y.
#include "multigrid/joint_solve.hpp"

#include <algorithm>

#include "dirac/dirac_family.hpp"
#include "exec/region.hpp"
#include "solver/adaptive.hpp"
#include "solver/system.hpp"

namespace trefoil::detail {
namespace {

struct OpenSystem {
  NormalSystem* system;
  std::shared_ptr<Field> r;
  double norm;  ///< of r
  double goal;
};

/// Returns false if it has failed.
bool correct(const std::vector<OpenSystem>& open, SolverOptions& options) {
  Shape shape = open[0].r->data();
  shape.parts = static_cast<int>(open.size()) * shape.flavours;
  shape.room = open.size() > 1 ? max_joint_systems : 1;
  Batch x(Field(make_storage(open[0].r->lattice(), shape, Lifetime::scratch)));
  Field y = scratch_like(x.all);
  std::vector<std::shared_ptr<Dirac>> operators;
  for (int i = 0; i < x.size(); ++i) {
    combine(x[i], {{1 / open[i].norm, *open[i].r}});
    operators.push_back(open[i].system->m);
  }
  const auto family = std::make_shared<DiracFamily>(operators);
  const auto solve = [&](Field& out, const Field& in, Equation equation, double share) {
    System system{family, equation};
    for (const OpenSystem& s : open) system.goals.push_back(share * std::min(s.goal / s.norm, 0.3));
    options.tolerance = system.goals[0];
    const Attempt attempt = iterate(out, system, in, options);
    options.max_iterations -= attempt.iterations;
    for (const OpenSystem& s : open) s.system->iterations += attempt.iterations;
    return attempt.outcome == Outcome::converged;
  };
  // What is left is the first residual plus M^dagger times the second, and the two are nearly orthogonal.
  if (!solve(y, x.all, Equation::adjoint, 0.7) || !solve(x.all, y, Equation::linear, 0.5)) return false;
  for (int i = 0; i < x.size(); ++i) combine(open[i].system->x, {{1, open[i].system->x}, {open[i].norm, x[i]}});
  return true;
}

}  // namespace

void solve_jointly(std::span<NormalSystem* const> systems, const SolverOptions& given) {
  const Lattice& lattice = systems[0]->b.lattice();
  const Region region("solver::solve");
  const Call call(lattice);
  SolverOptions options = checked_options(given, lattice);
  options.start = Start::zero;
  options.max_iterations = std::min(options.max_iterations, multigrid_patience);
  options.restart = joint_restart(options.restart, systems.size());
  std::vector<OpenSystem> open;
  for (NormalSystem* s : systems) {
    const auto r = std::make_shared<Field>(scratch_like(s->b));
    const double r2 = start(s->x, *r, {s->m, Equation::normal}, s->b, s->start)[0];
    open.push_back({s, r, std::sqrt(r2), s->tolerance * std::sqrt(squared_norm(s->b))});
    if (!std::isfinite(r2 + open.back().goal)) return;
  }
  for (int round = 0;; ++round) {
    std::erase_if(open, [](const OpenSystem& s) { return s.system->is_solved = s.norm <= s.goal; });
    // Those that end first come last, so that the batch gets shorter.
    std::ranges::stable_sort(open, {}, [](const OpenSystem& s) { return s.goal / s.norm; });
    if (open.empty() || round == 4 || !correct(open, options)) return;
    for (OpenSystem& s : open) {
      System{s.system->m, Equation::normal}.residual(*s.r, s.system->x, s.system->b);
      s.norm = std::sqrt(squared_norm(*s.r));
      if (!std::isfinite(s.norm)) return set_zero(s.system->x);
    }
  }
}

}  // namespace trefoil::detail
