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
  void start_trajectory() {
    is_drawn_ = true;
    solver_.refresh();
    guess_.reset();
    if (history_) history_->clear();
  }

  /// S += coefficient b^dagger (M^dagger M)^-1 b
  void add_inverse(ActionSum& sum, double coefficient, const SpinorField<double>& b) {
    require_drawn();
    auto x = temporary();
    solver_.solve_normal(x, m_.dirac, b, action_tolerance_);
    action_products(*m_.dirac, b, x, [&](double factor, const Field& y, const Field& z) {
      sum.add(coefficient * factor, SpinorField<double>(y.data()), SpinorField<double>(z.data()));
    });
  }

  /// The second solve of a force-gradient step starts from the first. Unlike a history, that keeps the step reversible.
  SpinorField<double> solve_for_force(const SpinorField<double>& b, const ForceAccumulator& force) {
    require_drawn();
    const Start start = guess_ || history_ ? Start::guess : Start::zero;
    auto x = guess_ ? share(*guess_) : temporary();
    guess_.reset();
    if (history_) history_->guess_normal(x, m_.front, b);
    solver_.solve_normal(x, m_.dirac, b, force_tolerance(force), start);
    if (history_) history_->add(x);
    if (force.slack() > 1) guess_.emplace(x.data());
    return x;
  }

 private:
  void require_drawn() const {
    if (!is_drawn_) fail("{}: its pseudofermion has not been drawn", name());
  }

  bool is_drawn_ = false;
  std::optional<SolutionHistory<double>> history_;
  std::optional<SpinorField<double>> guess_;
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
    auto x = temporary();  // W^-dagger is W (W^dagger W)^-1
    solver_.solve_normal(x, w_->dirac, phi_, action_tolerance_);
    w_->front.apply(phi_, x);
  }

  void add_action(ActionSum& sum) override {
    const Call call(phi_.lattice());
    if (physical_) sum.add_log_det(physical_->front, eliminated_determinant(*physical_->dirac, 1));
    add_inverse(sum, 1, source());
  }

  void add_force(ForceAccumulator& force) override {
    const Call call(phi_.lattice());
    const auto x = solve_for_force(source(), force);
    force.add_pseudofermion(links_, m_.front, x);
    if (w_) force.add_bilinear(links_, w_->front, {source_weight, phi_, x});
    if (physical_) force.add_log_det(links_, physical_->front, eliminated_determinant(*physical_->dirac, 1));
    pairs_ += w_ ? 2 : 1;
  }

 private:
  [[nodiscard]] SpinorField<double> source() const {
    return SpinorField<double>(action_source(w_ ? w_->dirac.get() : nullptr, phi_).data());
  }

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
    solver_.solve_normal(phi_, w_.dirac, b, action_tolerance_);
  }

  void add_action(ActionSum& sum) override {
    const Call call(phi_.lattice());
    sum.add(1, phi_, phi_);
    add_inverse(sum, shift_, phi_);
  }

  void add_force(ForceAccumulator& force) override {
    const Call call(phi_.lattice());
    auto x = temporary();
    combine(x, {{std::sqrt(shift_), solve_for_force(phi_, force)}});
    force.add_pseudofermion(links_, m_.front, x);
    ++pairs_;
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
