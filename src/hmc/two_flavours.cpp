#include <numbers>

#include "force/pseudofermion_action.hpp"
#include "hmc/fermion_term.hpp"
#include "trefoil/force/pseudofermion.hpp"
#include "trefoil/solver/history.hpp"

namespace trefoil {
namespace {

using namespace detail;

/// A term whose action has b^dagger (M^dagger M)^-1 b in it.
class InverseTerm : public FermionTerm {
 public:
  InverseTerm(std::string name, const SmearedLinks& links, const TermOperator& m, const FermionOptions& options)
      : FermionTerm(std::move(name), links, m, options) {
    if (options.history > 0) history_.emplace(options.history);
  }

 protected:
  [[nodiscard]] virtual Field source() const { return share(phi_); }

  void start_trajectory() {
    FermionTerm::start_trajectory();
    last_.reset();
    if (history_) history_->clear();
  }

  /// S += coefficient b^dagger (M^dagger M)^-1 b
  void add_inverse(ActionSum& sum, double coefficient) {
    require_drawn();
    // The error of this action is the square of the residual over the eigenvalues that it is spread on.
    const double tolerance = std::max(action_tolerance_, 1e-3 * std::sqrt(action_tolerance_));
    TermSystems systems{m_.dirac, source(), {{0, tolerance}}};
    if (last_) systems.x.push_back(share(*last_));
    last_.reset();
    solver_.solve(systems);
    add_inverse_action(sum, coefficient, systems.b, 0, systems.x[0]);
  }

  std::deque<TermSystems> force_systems(double tolerance) final {
    std::deque<TermSystems> all;
    TermSystems& systems = all.emplace_back(TermSystems{m_.dirac, source(), {{0, tolerance}}});
    if (history_) {
      auto guess = temporary();
      history_->guess_normal(guess, m_.front, SpinorField<double>(systems.b.data()));
      systems.x.push_back(share(guess));
    }
    last_.reset();
    return all;
  }

  SpinorField<double> solution_for(const ForceAccumulator& force) {
    SpinorField<double> x(solve_for_force(force)[0].x[0].data());
    if (history_) history_->add(x);
    if (force.slack() <= 1) last_.emplace(share<Field>(x));
    return x;
  }

 private:
  std::optional<SolutionHistory<double>> history_;
  /// The last force's solution, as a guess for the action. A guess the other way round would not be reversible.
  std::optional<Field> last_;
};

/// S = (W^dagger phi)^dagger (M^dagger M)^-1 (W^dagger phi), where W may be 1, and perhaps a log-determinant.
class TwoFlavours : public InverseTerm {
 public:
  struct Operators {
    TermOperator m;
    std::optional<TermOperator> w{};
    std::optional<TermOperator> log_det{};
  };

  TwoFlavours(std::string name, const SmearedLinks& links, const Operators& operators, const FermionOptions& options)
      : InverseTerm(std::move(name), links, operators.m, options), w_(operators.w), physical_(operators.log_det) {
    if (w_) require_ratio(*m_.dirac, *w_->dirac);
  }

  void refresh(std::uint64_t seed) override {
    const Call call(phi_.lattice());
    start_trajectory();
    draw_pseudofermion(phi_, m_.front, seed);
    if (!w_) return;
    // W^-dagger is W (W^dagger W)^-1.
    w_->dirac->apply(phi_, solver_.solve_normal(w_->dirac, phi_, action_tolerance_), Adjoint::no);
  }

  void add_action(ActionSum& sum) override {
    const Call call(phi_.lattice());
    if (physical_) sum.add_log_det(physical_->front, eliminated_determinant(*physical_->dirac, 1));
    add_inverse(sum, 1);
  }

  void add_force(ForceAccumulator& force) override {
    const Call call(phi_.lattice());
    auto x = temporary();  // the accumulator keeps it, while the solution may serve as a guess
    copy(x, solution_for(force));
    force.add_pseudofermion(links_, m_.front, x);
    if (w_) force.add_bilinear(links_, w_->front, {source_weight, phi_, x});
    if (physical_) force.add_log_det(links_, physical_->front, eliminated_determinant(*physical_->dirac, 1));
    pairs_ += w_ ? 2 : 1;
  }

 private:
  [[nodiscard]] Field source() const override { return action_source(w_ ? w_->dirac.get() : nullptr, phi_); }

  std::optional<TermOperator> w_;
  std::optional<TermOperator> physical_;
};

/// The ratio for W^dagger W = M^dagger M + shift, which is S = phi^dagger phi + shift phi^dagger (M^dagger M)^-1 phi.
/// Its solver's error is in proportion to its small force, where that of a general ratio is of order 1.
class ShiftedRatio : public InverseTerm {
 public:
  ShiftedRatio(std::string name, const SmearedLinks& links, const TermOperator& m, const TermOperator& w,
               const FermionOptions& options)
      : InverseTerm(std::move(name), links, m, options), w_(w), shift_(shift_of(w) - shift_of(m)) {}

  void refresh(std::uint64_t seed) override {
    const Call call(phi_.lattice());
    start_trajectory();
    auto b = temporary();  // phi = W^-1 M eta
    draw_vectors(b, seed);
    m_.front.apply(phi_, b);
    w_.front.apply(b, phi_, Adjoint::yes);
    copy(phi_, solver_.solve_normal(w_.dirac, b, action_tolerance_));
  }

  void add_action(ActionSum& sum) override {
    const Call call(phi_.lattice());
    sum.add(1, phi_, phi_);
    add_inverse(sum, shift_);
  }

  void add_force(ForceAccumulator& force) override {
    const Call call(phi_.lattice());
    add_inverse_force(force, shift_, solution_for(force));
  }

 private:
  static double shift_of(const TermOperator& m) {
    return std::pow(2 * m.dirac->parameters.kappa * m.dirac->parameters.schur_mu, 2);
  }

  TermOperator w_;
  double shift_;
};

bool differ_in_schur_mu_alone(const DiracParameters& a, DiracParameters b) {
  b.schur_mu = a.schur_mu;
  return a == b && Schur::takes_twist(a.even_odd);
}

TermOperator heavier_operator(const SmearedLinks& links, const TermOperator& light, const DiracParameters& heavy) {
  if (!differ_in_schur_mu_alone(light.dirac->parameters, heavy)) return term_operator(links, heavy);
  return TermOperator(std::make_shared<Dirac>(light.dirac, heavy.schur_mu));
}

TermPtr make_ratio(std::string name, const SmearedLinks& links, const TermOperator& m, const TermOperator& w,
                   const FermionOptions& options) {
  const DiracParameters& light = m.dirac->parameters;
  const DiracParameters& heavy = w.dirac->parameters;
  if (differ_in_schur_mu_alone(light, heavy) && TermSolver::shifts_by_twist(light) &&
      std::abs(heavy.schur_mu) > std::abs(light.schur_mu)) {
    return std::make_shared<ShiftedRatio>(std::move(name), links, m, w, options);
  }
  return std::make_shared<TwoFlavours>(std::move(name), links, TwoFlavours::Operators{m, w}, options);
}

}  // namespace

TermPtr two_flavour_term(const SmearedLinks& links, const DiracParameters& quarks, const FermionOptions& options) {
  return split_two_flavour_terms(links, quarks, {}, options).front();
}

TermPtr ratio_term(const SmearedLinks& links, const DiracParameters& light, const DiracParameters& heavy,
                   const FermionOptions& options) {
  const TermOperator m = term_operator(links, light);
  return make_ratio("ratio", links, m, heavier_operator(links, m, heavy), options);
}

std::vector<TermPtr> split_two_flavour_terms(const SmearedLinks& links, const DiracParameters& quarks,
                                             const std::vector<DiracParameters>& heavier,
                                             const FermionOptions& options) {
  return two_flavour_pieces(links, quarks, heavier, std::vector(heavier.size() + 1, options));
}

std::vector<TermPtr> two_flavour_pieces(const SmearedLinks& links, const DiracParameters& quarks,
                                        const std::vector<DiracParameters>& heavier,
                                        const std::vector<FermionOptions>& options,
                                        const std::optional<Regularisation>& regularisation) {
  const bool has_regulator = regularisation && regularisation->kind == Regularisation::Kind::second;
  const std::size_t count = heavier.size() + (has_regulator ? 2 : 1);
  DiracParameters lightest = quarks;
  agree(links.thin().lattice().communicator(), [&] {
    if (options.size() != count)
      fail("two flavours: the split has {} pieces, but there are options for {}", count, options.size());
    if (!regularisation) return;
    if (!TermSolver::shifts_by_twist(quarks) || quarks.schur_mu != 0) {
      fail("a twisted-mass regularisation needs the asymmetric form, and quarks without a twist");
    }
    if (!(regularisation->mu > 0)) fail("the mu of a twisted-mass regularisation must be above 0");
    lightest.schur_mu = regularisation->mu;
  });
  const TermOperator physical = term_operator(links, lightest);
  TermOperator last = physical;
  std::vector<TermPtr> pieces;
  if (has_regulator) {  // det[(X + s) / (X + 2 s)]
    const TermOperator doubled(std::make_shared<Dirac>(physical.dirac, std::numbers::sqrt2 * lightest.schur_mu));
    pieces.push_back(make_ratio("regulator", links, physical, doubled, options.front()));
  }
  for (std::size_t i = 0; i < heavier.size(); ++i) {
    const TermOperator heavy = heavier_operator(links, last, heavier[i]);
    pieces.push_back(make_ratio(fmt::format("ratio{}", i + 1), links, last, heavy, options[pieces.size()]));
    last = heavy;
  }
  pieces.push_back(std::make_shared<TwoFlavours>(heavier.empty() ? "two_flavours" : "heavy", links,
                                                 TwoFlavours::Operators{.m = last, .log_det = physical},
                                                 options.back()));
  return pieces;
}

}  // namespace trefoil
