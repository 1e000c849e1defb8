#include "multigrid/cycle.hpp"

#include <numeric>

#include "solver/gcr.hpp"

namespace trefoil::detail {

Complement Stage::complement() const { return shifted ? shifted : std::bind_front(&Schur::apply_complement, &d); }

Field Stage::corrected(Field& x, const Field& b, const Field* tb) const {
  Field r = scratch_like(b);
  if (tb == nullptr) d.apply_site_term(r, b);
  coarse_correction(x, tb != nullptr ? *tb : r);
  combine(r, {{1, b}, {-1, x}});
  complement()(r, x, 1, &r);
  return r;
}

void Stage::cycle(Field& x, const Field& b, Field& image) const {
  const Field r = corrected(x, b, nullptr);
  const GmresCycle smoother(complement(), r, smoothing_steps);
  smoother.sum(image, &b, 0, -1);
  smoother.sum(x, &x, 1, 0);
}

void Stage::cycle(Field& out, const Field& b, const Field* tb, Smoother& smoother, const Schur& smoothed) const {
  Field x = stand_in(out, stored_precision(b));
  smoother.add(out, x, std::bind_front(&Schur::apply_complement, &smoothed), corrected(x, b, tb), b);
}

void Stage::solve_by_cycles(Field& x, const Field& b, double tolerance) const {
  constexpr int max_cycles = 8;
  Gcr gcr(b, max_cycles, [this](Field& z, Field& w, const Field& r) { cycle(z, r, w); });
  std::vector<int> all(batch_of(b));
  std::iota(all.begin(), all.end(), 0);
  Field r = scratch_like(b);
  gcr.step(r, b, all);
  const std::vector<double> b2 = gcr.old_r2();
  while (!gcr.is_full() && !reaches(tolerance, gcr.r2(), b2)) gcr.step(r, r, all);
  gcr.finish(x, nullptr);
}

void Stage::solve_directly(Field& x, const Field& b, double tolerance) const { gmres(x, complement(), b, tolerance); }

void Stage::relax(Field& v, int rounds) const {
  Field half = part_of(v, d.domain());
  for (int round = 0; round < rounds; ++round) {
    GmresCycle(complement(), half, GmresCycle::max_steps).sum(half, nullptr, 0, 1);
  }
}

}  // namespace trefoil::detail
