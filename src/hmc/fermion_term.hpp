#pragma once

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "field/checks.hpp"
#include "force/force_sum.hpp"
#include "hmc/library_term.hpp"
#include "trefoil/hmc/terms.hpp"
#include "trefoil/multigrid/multigrid.hpp"

namespace trefoil::detail {

/// What the fermion terms share: an operator, a pseudofermion and a solver.
class FermionTerm : public LibraryTerm {
 public:
  FermionTerm(std::string name, const SmearedLinks& links, const DiracParameters& quarks, const FermionOptions& options)
      : links_(links),
        m_(links.smeared(), quarks),
        phi_(links.thin().lattice(), {m_.domain()}),
        options_(options),
        name_(std::move(name)) {
    if (options.solver.multigrid != nullptr) options_.solver.multigrid = &multigrid_.emplace(*options.solver.multigrid);
    agree(phi_.lattice().communicator(), [&] {
      for (const double tolerance : {options.force_tolerance, options.action_tolerance}) {
        if (!(tolerance > 0 && tolerance < 1)) fail("{}: the tolerance {} is not between 0 and 1", name_, tolerance);
      }
      if (options.history < 0) fail("{}: the history is negative", name_);
    });
  }

  FermionTerm(const FermionTerm&) = delete;
  FermionTerm& operator=(const FermionTerm&) = delete;
  ~FermionTerm() override = default;

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::int64_t iterations() const override { return iterations_; }

 protected:
  [[nodiscard]] SpinorField<double> temporary() const { return SpinorField<double>(scratch_like(phi_).data()); }

  [[nodiscard]] SolverOptions solver(double tolerance, Start start = Start::zero) const {
    SolverOptions solver = options_.solver;
    solver.tolerance = tolerance;
    solver.start = start;
    solver.stop = Stop::whole_lattice;
    return solver;
  }

  SmearedLinks links_;
  CloverDirac<double> m_;
  SpinorField<double> phi_;
  FermionOptions options_;
  std::int64_t iterations_ = 0;

 private:
  std::string name_;
  std::optional<Multigrid> multigrid_;  // shared with the caller's
};

}  // namespace trefoil::detail
