#pragma once

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "force/force_sum.hpp"
#include "trefoil/field/random.hpp"
#include "trefoil/hmc/terms.hpp"

namespace trefoil::detail {

/// What the fermion terms share: an operator, a pseudofermion and a solver.
class FermionTerm : public ActionTerm {
 public:
  FermionTerm(std::string name, const SmearedLinks& links, const DiracParameters& quarks, const FermionOptions& options)
      : links_(links),
        m_(links.smeared(), quarks),
        phi_(links.thin().lattice(), {m_.domain()}),
        options_(options),
        name_(std::move(name)) {
    agree(phi_.lattice().communicator(), [&] {
      for (const double tolerance : {options.force_tolerance, options.action_tolerance}) {
        if (!(tolerance > 0 && tolerance < 1)) fail("{}: the tolerance {} is not between 0 and 1", name_, tolerance);
      }
      if (options.history < 0) fail("{}: the history is negative", name_);
    });
  }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::int64_t iterations() const override { return iterations_; }

 protected:
  /// Comes first in each call, so that the operators see the present links.
  void smear() const { static_cast<void>(links_.smeared()); }

  [[nodiscard]] SpinorField<double> temporary() const { return scratch_spinor(phi_, phi_.parity()); }

  [[nodiscard]] SpinorField<double> gaussian(std::uint64_t seed) const {
    auto eta = temporary();
    draw_gaussian(eta, seed);
    return eta;
  }

  [[nodiscard]] SolverOptions solver(double tolerance, Start start = Start::zero) const {
    SolverOptions solver = options_.solver;
    solver.tolerance = tolerance;
    solver.start = start;
    return solver;
  }

  SmearedLinks links_;
  CloverDirac<double> m_;
  SpinorField<double> phi_;
  FermionOptions options_;
  std::int64_t iterations_ = 0;

 private:
  std::string name_;
};

}  // namespace trefoil::detail
