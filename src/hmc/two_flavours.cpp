#include "force/pseudofermion_action.hpp"
#include "hmc/fermion_term.hpp"
#include "solver/adaptive.hpp"
#include "trefoil/force/pseudofermion.hpp"
#include "trefoil/solver/history.hpp"

namespace trefoil {
namespace {

using namespace detail;

/// S = (W^dagger phi)^dagger (M^dagger M)^-1 (W^dagger phi), where W may be 1, and perhaps a log-determinant.
class TwoFlavours : public FermionTerm {
 public:
  struct Operators {
    DiracParameters m;
    std::optional<DiracParameters> w{};
    std::optional<DiracParameters> log_det{};
  };

  TwoFlavours(std::string name, const SmearedLinks& links, const Operators& operators, const FermionOptions& options)
      : FermionTerm(std::move(name), links, operators.m, options) {
    if (options.history > 0) history_.emplace(options.history);
    if (operators.log_det) physical_.emplace(links.smeared(), *operators.log_det);
    if (!operators.w) return;
    w_.emplace(links.smeared(), *operators.w);
    require_ratio(m_.state(), w_->state());
  }

  void refresh(std::uint64_t seed) override {
    const Call call(phi_.lattice());
    if (history_) history_->clear();
    if (options_.solver.multigrid != nullptr) adaptive(*options_.solver.multigrid).forget();
    draw_pseudofermion(phi_, m_, seed);
    if (!w_) return;
    auto x = temporary();  // W^-dagger is W (W^dagger W)^-1
    iterations_ += solve_normal(x, *w_, phi_, solver(options_.action_tolerance)).iterations;
    w_->apply(phi_, x);
  }

  void add_action(ActionSum& sum) override {
    const Call call(phi_.lattice());
    if (physical_) sum.add_log_det(*physical_, eliminated_determinant(physical_->state(), 1));
    const auto b = source();
    auto x = temporary();
    iterations_ += solve_normal(x, m_, b, solver(options_.action_tolerance)).iterations;
    action_products(m_.state(), b, x, [&](double coefficient, const Field& y, const Field& z) {
      sum.add(coefficient, SpinorField<double>(y.data()), SpinorField<double>(z.data()));
    });
  }

  void add_force(ForceAccumulator& force) override {
    const Call call(phi_.lattice());
    const auto b = source();
    auto x = temporary();
    if (history_) history_->guess_normal(x, m_, b);
    iterations_ +=
        solve_normal(x, m_, b, solver(options_.force_tolerance, history_ ? Start::guess : Start::zero)).iterations;
    if (history_) history_->add(x);
    force.add_pseudofermion(links_, m_, x);
    if (w_) force.add_bilinear(links_, *w_, {source_weight, phi_, x});
    if (physical_) force.add_log_det(links_, *physical_, eliminated_determinant(physical_->state(), 1));
  }

 private:
  [[nodiscard]] SpinorField<double> source() const {
    return SpinorField<double>(action_source(w_ ? &w_->state() : nullptr, phi_).data());
  }

  std::optional<CloverDirac<double>> w_;
  std::optional<CloverDirac<double>> physical_;
  std::optional<SolutionHistory<double>> history_;
};

TermPtr make(std::string name, const SmearedLinks& links, const TwoFlavours::Operators& operators,
             const FermionOptions& options) {
  return std::make_shared<TwoFlavours>(std::move(name), links, operators, options);
}

}  // namespace

TermPtr two_flavour_term(const SmearedLinks& links, const DiracParameters& quarks, const FermionOptions& options) {
  return split_two_flavour_terms(links, quarks, {}, options).front();
}

TermPtr ratio_term(const SmearedLinks& links, const DiracParameters& light, const DiracParameters& heavy,
                   const FermionOptions& options) {
  return make("ratio", links, {light, heavy}, options);
}

std::vector<TermPtr> split_two_flavour_terms(const SmearedLinks& links, const DiracParameters& quarks,
                                             const std::vector<DiracParameters>& heavier,
                                             const FermionOptions& options) {
  std::vector<TermPtr> pieces;
  DiracParameters last = quarks;
  for (const DiracParameters& heavy : heavier) {
    pieces.push_back(make(fmt::format("ratio{}", pieces.size() + 1), links, {last, heavy}, options));
    last = heavy;
  }
  pieces.push_back(make(heavier.empty() ? "two_flavours" : "heavy", links, {.m = last, .log_det = quarks}, options));
  return pieces;
}

}  // namespace trefoil
