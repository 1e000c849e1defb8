#include "multigrid/cycle.hpp"

#include <algorithm>
#include <deque>
#include <utility>

namespace trefoil::detail {
namespace {

/// For each member, the factors c with the least |v_0 - sum_{k > 0} c_k v_k|, and the square of that norm.
struct Fit {
  PerMember c;  ///< c_0 is 0
  std::vector<double> start2;
  std::vector<double> left2;

  /// Takes the Gram matrices. A vector that adds nothing above their rounding errors is left out.
  Fit(PerMember grams, int n) {
    for (std::vector<Scalar>& g : grams) {
      std::vector<double> least(n);
      for (int k = 0; k < n; ++k) least[k] = 1e-6 * g[k * n + k].real();
      start2.push_back(g[0].real());
      std::vector<int> kept;
      for (int k = 1; k < n; ++k) {
        if (!(g[k * n + k].real() > least[k])) continue;
        kept.push_back(k);
        for (int i = 0; i < n; ++i) {
          if (i == k) continue;
          const Scalar factor = g[i * n + k] / g[k * n + k].real();
          for (int j = 0; j < n; ++j) g[i * n + j] -= factor * g[k * n + j];
        }
      }
      left2.push_back(g[0].real());
      std::vector<Scalar>& factors = c.emplace_back(n);
      for (const int k : kept) factors[k] = g[std::size_t{1} * k * n] / g[k * n + k].real();
    }
  }

  [[nodiscard]] bool reaches(double tolerance, const std::vector<double>& b2) const {
    return std::equal(left2.begin(), left2.end(), b2.begin(),
                      [&](double left, double b) { return !(left > tolerance * tolerance * b); });
  }

  /// The factors of the v_k in sign (v_0 - sum c_k v_k).
  [[nodiscard]] PerMember residual(double sign = 1) const {
    PerMember factors = c;
    for (std::vector<Scalar>& member : factors) {
      for (Scalar& factor : member) factor *= -sign;
      member[0] = sign;
    }
    return factors;
  }

  /// Their factors in D^-1 sum c_k v_k if they are `powers`, by (1 - D)^k r = r - v_1 - ... - v_k. The last has none.
  [[nodiscard]] PerMember solution() const {
    PerMember factors = c;
    for (std::vector<Scalar>& member : factors) {
      Scalar later = 0;
      for (auto k = member.size() - 1; k > 0; --k) later += std::exchange(member[k], -later);
      member.front() = later;
      member.pop_back();
    }
    return factors;
  }
};

/// Temporaries, and a list of them.
template <class Vector>
struct Vectors {
  Span<Vector> span;
  std::deque<Vector> owned{};

  Vector& add(const Vector& like) {
    span.push_back(&owned.emplace_back(scratch_on(like, parity_of(like))));
    return owned.back();
  }
  [[nodiscard]] Fit fit() const { return {gram(span), static_cast<int>(span.size())}; }
};

/// out = addend + factor (1 - D) in
template <class Vector>
void step(const Stage<Vector>& stage, Vector& out, const Vector& in, double factor, const Vector* addend) {
  if (stage.parity == Parity::both) return stage.hop(out, in, factor, addend);
  Vector other = scratch_on(in, opposite(stage.parity));
  stage.hop(other, in, 1, nullptr);
  stage.hop(out, other, factor, addend);
}

/// r, and then v_k = (1 - D)^(k - 1) D r. The spectrum of 1 - D fills a disc, where powers are a stable basis, so all
/// products can wait for one reduction at the end.
template <class Vector>
Vectors<Vector> powers(const Stage<Vector>& stage, const Vector& r, int steps) {
  Vectors<Vector> v{{&r}};
  step(stage, v.add(r), r, -1, &r);
  for (int k = 1; k < steps; ++k) step<Vector>(stage, v.add(r), *v.span[k], 1, nullptr);
  return v;
}

/// y = start + sum factors_k v_k, over as many v as there are factors. `start` may be null, or y.
template <class Vector>
void superpose_onto(Vector& y, const Vector* start, Span<Vector> v, PerMember factors) {
  v.resize(factors[0].size());
  if (start != nullptr) {
    v.push_back(start);
    for (std::vector<Scalar>& member : factors) member.emplace_back(1);
  }
  superpose(y, v, factors);
}

}  // namespace

template <class Vector>
void Stage<Vector>::cycle(Vector& x, const Vector& b, Vector* image) const {
  Vector r = scratch_on(b, parity);
  site_term(r, b);
  coarse_correction(x, r);
  add_up(r, {&b, &x}, {1, -1});
  step(*this, r, x, 1, &r);
  const Vectors<Vector> v = powers(*this, r, smoothing_steps);
  const Fit fit = v.fit();
  if (image != nullptr) {
    superpose_onto(*image, &b, v.span, fit.residual(-1));
    return superpose_onto(x, &x, v.span, fit.solution());
  }
  const PerMember solution = fit.solution();
  PerMember sum = fit.residual();
  for (std::size_t i = 0; i < sum.size(); ++i) {
    for (std::size_t k = 0; k < solution[i].size(); ++k) sum[i][k] += solution[i][k];
  }
  superpose_onto(x, &x, v.span, sum);
}

template <class Vector>
void Stage<Vector>::solve_by_cycles(Vector& x, const Vector& b, double tolerance) const {
  constexpr int max_cycles = 8;
  Vectors<Vector> z{{&b}};
  Vectors<Vector> w{{&b}};
  Vector r = scratch_on(b, parity);
  for (int k = 1;; ++k) {
    Vector& direction = z.add(b);
    cycle(direction, k == 1 ? b : r, &w.add(b));
    const Fit fit = w.fit();
    if (k == max_cycles || fit.reaches(tolerance, fit.start2)) return superpose(x, z.span, fit.c);
    superpose(r, w.span, fit.residual());
  }
}

template <class Vector>
void Stage<Vector>::solve_directly(Vector& x, const Vector& b, double tolerance) const {
  constexpr int steps = 8;  // in single precision, further powers add too little that is new
  constexpr int max_restarts = 16;
  Vector r = scratch_on(b, parity);
  std::vector<double> b2;
  for (int k = 1;; ++k) {
    const Vectors<Vector> v = powers(*this, k == 1 ? b : r, steps);
    const Fit fit = v.fit();
    if (k == 1) b2 = fit.start2;
    superpose_onto(x, k == 1 ? nullptr : &x, v.span, fit.solution());
    if (k == max_restarts || fit.reaches(tolerance, b2)) return;
    superpose(r, v.span, fit.residual());
  }
}

template <class Vector>
void Stage<Vector>::solve_on_all_sites(Vector& x, const Vector& b, const Map& solve) const {
  Vector divided = scratch_on(b, Parity::both);
  site_inverse(divided, b);
  if (parity == Parity::both) return solve(x, divided);
  Vector source = part_of(divided, parity);
  hop(source, divided, 1, &source);
  Vector solution = part_of(x, parity);
  solve(solution, source);
  Vector rest = part_of(x, opposite(parity));
  hop(rest, solution, 1, &divided);
}

template <class Vector>
void Stage<Vector>::relax(Vector& v, int rounds) const {
  Vector half = part_of(v, parity);
  for (int round = 0; round < rounds; ++round) {
    const Vectors<Vector> w = powers(*this, half, max_spinor_span - 1);
    superpose(half, w.span, w.fit().residual());
  }
}

template <class Vector>
void Stage<Vector>::complete(Vector& v) const {
  if (parity == Parity::both) return;
  Vector rest = part_of(v, opposite(parity));
  hop(rest, v, 1, nullptr);
}

template struct Stage<Field>;
template struct Stage<Matrices>;

}  // namespace trefoil::detail
