#include <cmath>

#include "solver/krylov.hpp"

namespace trefoil::detail {
namespace {

/// The omega that minimises |s - omega t|, unless t and s are nearly orthogonal: a small omega would drown the next
/// coefficients in rounding errors (Sleijpen and van der Vorst).
Scalar stabilised_omega(const Products& ts) {
  constexpr double least_cosine = 0.7;
  if (ts.x2 == 0) return 0;
  const double size = std::max(std::abs(ts.inner), least_cosine * std::sqrt(ts.x2 * ts.y2));
  return std::polar(size / ts.x2, std::arg(ts.inner));
}

class BiCgStab : public Krylov {
 public:
  explicit BiCgStab(Iteration& iteration) : it_(iteration), members_(iteration.r2.size()) {
    // The usual choice, the first residual, breaks down at once on a point source of the Wilson operator.
    draw_spinor(shadow_, 0x5ad0);
  }

  bool step() override {
    Batch& r = it_.r;
    for (const int i : it_.active) {
      Member& m = members_[i];
      if (it_.replaced) m.rho = products(shadow_, r[i]).inner;
      const Scalar beta = m.omega == 0.0 ? 0 : m.rho / (m.shadow_v * m.omega);
      combine(p_[i], {{1, r[i]}, {beta, p_[i]}, {-beta * m.omega, v_[i]}});
    }
    it_.level.apply(v_.all, p_.all, it_.system.adjoint());
    for (const int i : it_.active) {
      Member& m = members_[i];
      m.shadow_v = products(shadow_, v_[i]).inner;
      combine(s_[i], {{1, r[i]}, {-m.alpha(), v_[i]}});
    }
    it_.level.apply(t_.all, s_.all, it_.system.adjoint());
    for (const int i : it_.active) {
      Member& m = members_[i];
      m.omega = stabilised_omega(products(t_[i], s_[i]));
      shadow_.lattice().state().device.fork();  // the host waits for the last sum while the correction is made
      combine(it_.correction[i], {{1, it_.correction[i]}, {m.alpha(), p_[i]}, {m.omega, s_[i]}});
      const Products next = combine(r[i], {{1, s_[i]}, {-m.omega, t_[i]}}, shadow_, Queue::side);
      m.rho = next.inner;
      it_.r2[i] = next.y2;
    }
    return false;
  }

 private:
  struct Member {
    Scalar rho;       ///< shadow^dagger r
    Scalar shadow_v;  ///< shadow^dagger M p
    Scalar omega;     ///< 0 starts the recurrence anew

    [[nodiscard]] Scalar alpha() const { return rho / shadow_v; }
  };

  Iteration& it_;
  std::vector<Member> members_;
  Field shadow_ = scratch_like(it_.r[0]);
  Batch p_ = it_.vector();
  Batch v_ = it_.vector();
  Batch s_ = it_.vector();
  Batch t_ = it_.vector();
};

}  // namespace

std::unique_ptr<Krylov> make_bicgstab(Iteration& iteration) { return std::make_unique<BiCgStab>(iteration); }

}  // namespace trefoil::detail
