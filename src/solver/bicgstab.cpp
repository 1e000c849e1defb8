// BiCGStab with two sums a step. The second foretells those of the next residual, so the end of a step can wait and
// share one pass with the start of the next. Between steps, r holds s. On one rank, the first sum stays on
// the device, so that a step waits for the host only once.
#include <cmath>

#include "lattice/state.hpp"
#include "solver/bicgstab_kernels.hpp"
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
    draw_vectors(shadow_, 0x5ad0);
  }

  bool step() override {
    Batch& r = it_.r;
    for (const int i : it_.active) {
      Member& m = members_[i];
      if (it_.replaced) {
        m.rho = products(shadow_, r[i]).inner;
        combine(p_[i], {{1, r[i]}, {m.beta(), p_[i]}, {-m.beta() * m.omega, v_[i]}});
      } else {
        take_bicgstab_step(it_.correction[i], r[i], p_[i], t_[i], v_[i], {m.alpha, m.omega, m.beta()});
      }
    }
    it_.m.apply(v_.all, p_.all, it_.system.adjoint());
    for (const int i : it_.active) {
      Member& m = members_[i];
      if (alone_) {
        begin_half_step(r[i], v_[i], shadow_, m.rho, &on_device_[i], &on_host_[i]);
      } else {
        m.shadow_v = products(shadow_, v_[i]).inner;
        combine(r[i], {{1, r[i]}, {-m.rho / m.shadow_v, v_[i]}});
      }
    }
    it_.m.apply(t_.all, r.all, it_.system.adjoint());
    for (const int i : it_.active) {
      Member& m = members_[i];
      const auto [ts, shadow_s, shadow_t] = stabiliser_sums(t_[i], r[i], shadow_);
      if (alone_) m.shadow_v = {on_host_[i].re, on_host_[i].im};
      m.alpha = m.rho / m.shadow_v;
      m.omega = stabilised_omega(ts);
      m.rho = shadow_s - m.omega * shadow_t;
      it_.r2[i] = std::abs(ts.y2 - 2 * (std::conj(m.omega) * ts.inner).real() + std::norm(m.omega) * ts.x2);
    }
    return false;
  }

  void flush() override {
    for (const int i : it_.active) {
      const Member& m = members_[i];
      combine(it_.correction[i], {{1, it_.correction[i]}, {m.alpha, p_[i]}, {m.omega, it_.r[i]}});
    }
  }

 private:
  struct Member {
    Scalar rho;       ///< shadow^dagger r
    Scalar shadow_v;  ///< shadow^dagger M p
    Scalar alpha;
    Scalar omega;  ///< 0 starts the recurrence anew

    [[nodiscard]] Scalar beta() const { return omega == 0.0 ? 0 : rho / (shadow_v * omega); }
  };

  Iteration& it_;
  std::vector<Member> members_;
  Field shadow_ = scratch_like(it_.r[0]);
  Batch p_ = it_.vector();
  Batch v_ = it_.vector();
  Batch t_ = it_.vector();
  Device& device_ = device_of(shadow_);
  bool alone_ = device_.communicator().size() == 1;
  Buffer<Complex<double>> on_host_ = device_.borrow<Complex<double>>("sums", members_.size(), Memory::pinned);
  Buffer<Complex<double>> on_device_ = device_.borrow<Complex<double>>("sums", members_.size());
};

}  // namespace

std::unique_ptr<Krylov> make_bicgstab(Iteration& iteration) { return std::make_unique<BiCgStab>(iteration); }

}  // namespace trefoil::detail
