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

  /// r = v_0 - sum c_k v_k
  template <class Vector>
  void set_residual(Vector& r, const Span<Vector>& v) const {
    PerMember factors = c;
    for (std::vector<Scalar>& member : factors) {
      for (Scalar& factor : member) factor = -factor;
      member[0] = 1;
    }
    superpose(r, v, factors);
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

/// x (+)= D^-1 sum c_k v_k, for `powers`, by (1 - D)^k r = r - v_1 - ... - v_k.
template <class Vector>
void add_solution(Vector& x, bool from_zero, Span<Vector> v, const Fit& fit) {
  PerMember factors = fit.c;
  for (std::vector<Scalar>& member : factors) {
    Scalar later = 0;
    for (auto k = member.size() - 1; k > 0; --k) later += std::exchange(member[k], -later);
    member.front() = later;
    member.back() = 1;  // the last power is not needed, and x takes its place
  }
  v.back() = &x;
  if (from_zero) v.pop_back();
  superpose(x, v, factors);
}

}  // namespace

template <class Vector>
void Stage<Vector>::cycle(Vector& x, const Vector& b) const {
  Vector r = scratch_on(b, parity);
  site_term(r, b);
  coarse_correction(x, r);
  add_up(r, {&b, &x}, {1, -1});
  step(*this, r, x, 1, &r);
  const Vectors<Vector> v = powers(*this, r, smoothing_steps);
  add_solution(x, false, v.span, v.fit());
}

template <class Vector>
void Stage<Vector>::solve_by_cycles(Vector& x, const Vector& b, double tolerance) const {
  constexpr int max_cycles = 8;
  Vectors<Vector> z{{&b}};
  Vectors<Vector> w{{&b}};
  Vector r = scratch_on(b, parity);
  for (int k = 1;; ++k) {
    cycle(z.add(b), k == 1 ? b : r);
    step(*this, w.add(b), *z.span[k], -1, z.span[k]);
    const Fit fit = w.fit();
    if (k == max_cycles || fit.reaches(tolerance, fit.start2)) return superpose(x, z.span, fit.c);
    fit.set_residual(r, w.span);
  }
}

template <class Vector>
void Stage<Vector>::solve_directly(Vector& x, const Vector& b, double tolerance) const {
  constexpr int max_restarts = 8;
  Vector r = scratch_on(b, parity);
  std::vector<double> b2;
  for (int k = 1;; ++k) {
    const Vectors<Vector> v = powers(*this, k == 1 ? b : r, max_span - 1);
    const Fit fit = v.fit();
    if (k == 1) b2 = fit.start2;
    add_solution(x, k == 1, v.span, fit);
    if (k == max_restarts || fit.reaches(tolerance, b2)) return;
    fit.set_residual(r, v.span);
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
    w.fit().set_residual(half, w.span);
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
