// Conjugate gradients on M^dagger M + shift. For M x = b it runs on M M^dagger y = b and sums x = M^dagger y instead
// of y, so that its residual is that of M. The sums for the step length also foretell the next |r|^2.
#include <algorithm>
#include <utility>

#include "solver/krylov.hpp"

namespace trefoil::detail {
namespace {

class Cg : public Krylov {
 public:
  explicit Cg(Iteration& iteration) : it_(iteration), members_(iteration.r2.size()) {}

  bool step() override {
    const System& system = it_.system;
    const bool adjoint_first = system.equation == Equation::linear;
    const Batch& old_p = p_[now_];
    now_ ^= 1;
    Batch& p = p_[now_];
    Batch& mp = mp_[now_];
    for (const int i : it_.active) turn(p[i], old_p[i], i);
    it_.level.apply(mp.all, p.all, adjoint_first ? Adjoint::yes : Adjoint::no);
    it_.level.apply(ap_.all, mp.all, adjoint_first ? Adjoint::no : Adjoint::yes);
    for (const int i : it_.active) {
      Products shifted{};
      if (system.shift != 0) shifted = combine(ap_[i], {{1, ap_[i]}, {system.shift, p[i]}}, p[i]);
      const auto [sums, mp2] = products(it_.r[i], ap_[i], mp[i]);
      const double curvature = system.shift == 0 ? mp2 : shifted.inner.real();
      Member& m = members_[i];
      m.old_r2 = sums.x2;
      m.alpha = m.pending[now_] = m.old_r2 / curvature;
      m.gain = m.alpha * (m.alpha * sums.y2 - sums.inner.real());
      const double r2 = m.old_r2 - m.alpha * sums.inner.real() + m.gain;
      it_.r2[i] = m.r2 = std::max(r2, resolution(it_.level.precision) * m.old_r2);
    }
    if (now_ == 0) flush();
    return false;
  }

  /// The correction is the widest vector, so it takes two steps at a time.
  void flush() override {
    const std::array<Batch, 2>& steps = it_.system.equation == Equation::normal ? p_ : mp_;
    for (const int i : it_.active) {
      const std::array<double, 2> alpha = std::exchange(members_[i].pending, {});
      combine(it_.correction[i], {{1, it_.correction[i]}, {alpha[0], steps[0][i]}, {alpha[1], steps[1][i]}});
    }
  }

 private:
  struct Member {
    double r2 = 0;  ///< as iterated
    double old_r2 = 0;
    double alpha = 0;
    double gain = 0;  ///< r^dagger (r - old r): it is |r|^2 but for rounding errors, and corrects for them
    std::array<double, 2> pending{};
  };

  /// The least fall of |r|^2 in one step that the sums can foretell.
  static double resolution(Precision precision) { return precision == Precision::f64 ? 1e-15 : 1e-7; }

  /// Takes the last step on r, unless that was replaced, and sets p = r + beta old_p.
  void turn(Field& p, const Field& old_p, int i) {
    const Member& m = members_[i];
    Field& r = it_.r[i];
    const double r2 = it_.r2[i];
    if (!it_.replaced) {
      return combine(r, {{1, r}, {-m.alpha, ap_[i]}}, p, {(m.gain < 0 ? r2 : m.gain) / m.old_r2, old_p});
    }
    const bool restart = r2 > 100 * m.r2;  // at the start, or if the true residual is another than the iterated one
    const double beta = restart ? 0 : r2 / m.old_r2;
    // The step length assumes that the old p is orthogonal to r, which a new r is not.
    const Scalar overlap = restart ? 0 : products(r, old_p).inner / r2;
    combine(p, {{1.0 - beta * overlap, r}, {beta, old_p}});
  }

  Iteration& it_;
  std::vector<Member> members_;
  int now_ = 0;
  std::array<Batch, 2> p_{it_.vector(), it_.vector()};
  Batch ap_ = it_.vector();
  Batch first_mp_ = it_.vector();
  std::array<Batch, 2> mp_{Batch(first_mp_.all),
                           it_.system.equation == Equation::normal ? Batch(first_mp_.all) : it_.vector()};
};

}  // namespace

std::unique_ptr<Krylov> make_cg(Iteration& iteration) { return std::make_unique<Cg>(iteration); }

}  // namespace trefoil::detail
