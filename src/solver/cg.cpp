// Conjugate gradients on M^dagger M + shift. For M x = b it runs on M M^dagger y = b and sums x = M^dagger y instead
// of y, so that its residual is that of M.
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
      const double curvature = system.shift == 0
                                   ? squared_norm(mp[i])
                                   : combine(ap_[i], {{1, ap_[i]}, {system.shift, p[i]}}, p[i]).inner.real();
      const double alpha = it_.r2[i] / curvature;
      const Products next = combine(it_.r[i], {{1, it_.r[i]}, {-alpha, ap_[i]}}, ap_[i]);
      Member& m = members_[i];
      m.old_r2 = std::exchange(it_.r2[i], next.y2);
      m.r2 = next.y2;
      m.gain = -alpha * next.inner.real();
      m.pending[now_] = alpha;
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
    double gain = 0;  ///< r^dagger (r - old r): it is |r|^2 but for rounding errors, and corrects for them
    std::array<double, 2> pending{};
  };

  /// p = r + beta old_p
  void turn(Field& p, const Field& old_p, int i) {
    const Member& m = members_[i];
    const double r2 = it_.r2[i];
    const bool restart = r2 > 100 * m.r2;  // at the start, or if the true residual is another than the iterated one
    const double beta = restart ? 0 : (it_.replaced || m.gain < 0 ? r2 : m.gain) / m.old_r2;
    // The step length assumes that the old p is orthogonal to r, which a new r is not.
    const Scalar overlap = it_.replaced && !restart ? products(it_.r[i], old_p).inner / r2 : 0;
    combine(p, {{1.0 - beta * overlap, it_.r[i]}, {beta, old_p}});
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
