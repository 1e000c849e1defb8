#pragma once

#include <algorithm>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "field/checks.hpp"
#include "force/force_sum.hpp"
#include "hmc/library_term.hpp"
#include "hmc/term_solver.hpp"
#include "hmc/work.hpp"

namespace trefoil::detail {

/// An operator in double, as the solvers and as the public classes take it.
struct TermOperator {
  explicit TermOperator(const std::shared_ptr<Dirac>& state) : dirac(state), front(state) {}

  std::shared_ptr<Dirac> dirac;
  CloverDirac<double> front;
};

/// Checks the parameters as a CloverDirac does.
inline TermOperator term_operator(const SmearedLinks& links, const DiracParameters& quarks) {
  return TermOperator(std::static_pointer_cast<Dirac>(CloverDirac(links.smeared(), quarks).builtin()));
}

/// What the fermion terms share: an operator, pseudofermions and a solver.
class FermionTerm : public LibraryTerm {
 public:
  FermionTerm(std::string name, const SmearedLinks& links, const TermOperator& m, const FermionOptions& options,
              int pseudofermions = 1)
      : links_(links),
        m_(m),
        phi_(links.thin().lattice(),
             {.parity = m.front.domain(), .batch = pseudofermions, .flavours = m.front.parameters().flavours()}),
        solver_(options),
        action_tolerance_(options.action_tolerance),
        force_tolerance_(options.force_tolerance),
        name_(std::move(name)) {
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
  [[nodiscard]] const Field& thin_links() const override { return links_.thin(); }
  [[nodiscard]] std::int64_t iterations() const override { return solver_.iterations(); }
  [[nodiscard]] double work() const override { return solver_.work() + work_table().vector_pair * pairs_; }

 protected:
  [[nodiscard]] SpinorField<double> temporary(int batch = 1) const {
    Shape shape = phi_.data();
    shape.parts = batch * shape.flavours;
    return SpinorField<double>(make_storage(phi_.lattice(), shape, Lifetime::scratch));
  }

  /// No looser than 1e-3, unless the tolerance itself is.
  static double loosened(double tolerance, double factor) {
    return std::max(tolerance, std::min(tolerance * factor, 1e-3));
  }
  [[nodiscard]] double force_tolerance(const ForceAccumulator& force) const {
    return loosened(force_tolerance_, force.slack());
  }

  SmearedLinks links_;
  TermOperator m_;
  SpinorField<double> phi_;
  TermSolver solver_;
  double action_tolerance_;
  double pairs_ = 0;  ///< of vectors, in all its forces so far

 private:
  double force_tolerance_;
  std::string name_;
};

}  // namespace trefoil::detail
