// Conjugate gradients on M^dagger M + shift. For M x = b it runs on M M^dagger y = b and sums x = M^dagger y instead
// of y, so that its residual is that of M.
//
// On one rank the sums need no MPI and stay on the device. The host then runs a step ahead of it, and learns each
// residual a step late.
//
// The correction is the widest vector, since it is never in 16 bits. So it is updated only every second step, by two
// steps at a time.
#include <algorithm>
#include <utility>

#include "core/collective.hpp"
#include "lattice/state.hpp"
#include "solver/cg_kernels.hpp"
#include "solver/krylov.hpp"

namespace trefoil::detail {
namespace {

class Cg : public Krylov {
 public:
  explicit Cg(Iteration& iteration) : it_(iteration), members_(iteration.r2.size()) {}

  bool step() override {
    for (const int i : it_.active) it_.replaced ? resume(i) : turn(i);
    two_steps_pending_ = !it_.replaced && !two_steps_pending_;
    const int last = std::exchange(now_, now_ ^ 1);
    if (it_.system.equation != Equation::normal) {
      const Adjoint adjoint = it_.system.adjoint();
      it_.m.apply(mp_[now_].all, p_[now_].all, adjoint == Adjoint::yes ? Adjoint::no : Adjoint::yes);
      it_.m.apply(mmp_.all, mp_[now_].all, adjoint);
    } else {
      it_.m.apply_normal(mmp_.all, mp_[now_].all, p_[now_].all);
    }
    if (ahead_ && !it_.replaced) {
      device_.wait_for([&] { return have_arrived(); });
      collect(last);
    }
    for (const int i : it_.active) begin_cg_sums(&(ahead_ ? on_device_ : on_host_)[i], vectors(i));
    if (!ahead_) {
      device_.fence();
      collect(now_);
    }
    return false;
  }

  void flush() override {
    if (ahead_) {
      for (const int i : it_.active) device_.copy(&on_host_[i], &on_device_[i], sizeof(CgSums), Route::to_host);
      device_.fence();
      collect(now_);
    }
    for (const int i : it_.active) {
      const std::array<double, 2>& alpha = members_[i].alpha;
      combine(it_.correction[i], {{1, it_.correction[i]},
                                  {alpha[now_], steps_[now_][i]},
                                  {two_steps_pending_ ? alpha[now_ ^ 1] : 0, steps_[now_ ^ 1][i]}});
    }
  }

 private:
  static constexpr double awaited = -1;

  struct Member {
    CgSums sums;                    ///< the last that the host has seen
    std::array<double, 2> alpha{};  ///< along each of `steps_`
  };

  CgVectors vectors(int i) { return {it_.r[i], p_[now_][i], mp_[now_][i], mmp_[i], it_.system.shift}; }

  /// Whether the steps that were launched last have handed over their sums. If one is -1, the host just waits longer.
  [[nodiscard]] bool have_arrived() const {
    return std::all_of(it_.active.begin(), it_.active.end(), [&](int i) {
      const volatile CgSums& s = on_host_[i];
      return s.r2 != awaited && s.r_ap != awaited && s.ap2 != awaited && s.curvature != awaited;
    });
  }

  /// Takes the sums that have reached the host, which belong to the step along `p_[which]`.
  void collect(int which) {
    std::vector<CgSums> all(members_.size());
    for (const int i : it_.active) all[i] = on_host_[i];
    sum_over_ranks(device_.communicator(), {reinterpret_cast<double*>(all.data()), 4 * all.size()});
    for (const int i : it_.active) {
      members_[i].sums = all[i];
      members_[i].alpha[which] = all[i].alpha();
      it_.r2[i] = all[i].next_r2(in_double_);
    }
  }

  /// Takes the last step, and finds the next direction.
  void turn(int i) {
    const Member& m = members_[i];
    const CgCorrection both{it_.correction[i], steps_[now_][i], steps_[now_ ^ 1][i], m.alpha[now_ ^ 1]};
    CgSumsSource source{m.sums};
    if (ahead_) {
      source = {.known = {}, .on_device = &on_device_[i], .on_host = &on_host_[i]};
      *source.on_host = {awaited, awaited, awaited, awaited};
    }
    take_cg_step(p_[now_ ^ 1][i], vectors(i), two_steps_pending_ ? &both : nullptr, source);
  }

  /// Finds the next direction after r was replaced.
  void resume(int i) {
    const CgSums& last = members_[i].sums;
    const Field& r = it_.r[i];
    const Field& p = p_[now_][i];
    const double r2 = it_.r2[i];
    // At the start, or if the true residual is another than the iterated one.
    const bool restart = r2 > 100 * last.next_r2(in_double_);
    const double beta = restart ? 0 : r2 / last.r2;
    // The step length assumes that the old p is orthogonal to r, which a new r is not.
    const Scalar overlap = restart ? 0 : products(r, p).inner / r2;
    combine(p_[now_ ^ 1][i], {{1.0 - beta * overlap, r}, {beta, p}});
  }

  Iteration& it_;
  std::vector<Member> members_;
  Device& device_ = device_of(it_.r.all);
  bool ahead_ = device_.communicator().size() == 1;
  bool in_double_ = it_.m.precision() == Precision::f64;
  bool two_steps_pending_ = false;  // whether the correction lacks the step before the last, as well as the last
  int now_ = 0;
  Buffer<CgSums> on_host_ = device_.borrow<CgSums>("sums", members_.size(), Memory::pinned);
  Buffer<CgSums> on_device_ = device_.borrow<CgSums>("sums", members_.size());
  std::array<Batch, 2> p_{it_.vector(), it_.vector()};
  Batch mmp_ = it_.vector();
  Batch first_mp_ = it_.vector();
  std::array<Batch, 2> mp_{Batch(first_mp_.all),
                           it_.system.equation == Equation::normal ? Batch(first_mp_.all) : it_.vector()};
  const std::array<Batch, 2>& steps_ = it_.system.equation == Equation::normal ? p_ : mp_;
};

}  // namespace

std::unique_ptr<Krylov> make_cg(Iteration& iteration) { return std::make_unique<Cg>(iteration); }

}  // namespace trefoil::detail
