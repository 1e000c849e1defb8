#include "multigrid/cycle.hpp"

#include <numeric>

#include "solver/gcr.hpp"
#include "solver/gmres.hpp"

namespace trefoil::detail {
namespace {

Complement complement_of(const Schur& d) { return std::bind_front(&Schur::apply_complement, &d); }

}  // namespace

void Stage::cycle(Field& x, const Field& b, Field* image) const {
  Field r = scratch_like(b);
  d.apply_site_term(r, b);
  coarse_correction(x, r);
  combine(r, {{1, b}, {-1, x}});
  d.apply_complement(r, x, 1, &r);

  const GmresCycle smoother(complement_of(d), r, smoothing_steps);
  if (image != nullptr) smoother.sum(*image, &b, 0, -1);
  smoother.sum(x, &x, 1, image != nullptr ? 0 : 1);
}

void Stage::solve_by_cycles(Field& x, const Field& b, double tolerance) const {
  constexpr int max_cycles = 8;
  Gcr gcr(b, max_cycles, [this](Field& z, Field& w, const Field& r) { cycle(z, r, &w); });
  std::vector<int> all(batch_of(b));
  std::iota(all.begin(), all.end(), 0);
  Field r = scratch_like(b);
  gcr.step(r, b, all);
  const std::vector<double> b2 = gcr.old_r2();
  while (!gcr.is_full() && !reaches(tolerance, gcr.r2(), b2)) gcr.step(r, r, all);
  gcr.finish(x, nullptr);
}

void Stage::solve_directly(Field& x, const Field& b, double tolerance) const {
  gmres(x, complement_of(d), b, tolerance);
}

void Stage::relax(Field& v, int rounds) const {
  Field half = part_of(v, d.domain());
  for (int round = 0; round < rounds; ++round) {
    GmresCycle(complement_of(d), half, GmresCycle::max_steps).sum(half, nullptr, 0, 1);
  }
}

}  // namespace trefoil::detail
