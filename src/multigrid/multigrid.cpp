// Decides when to rebuild, to refresh and to set up anew.
#include "trefoil/multigrid/multigrid.hpp"

#include <map>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "exec/region.hpp"
#include "field/checks.hpp"
#include "multigrid/null_vectors.hpp"
#include "solver/adaptive.hpp"

namespace trefoil {
namespace detail {
namespace {

/// The symmetric Schur form in single precision.
std::shared_ptr<Dirac> reference_of(const Dirac& m, double kappa, double mu) {
  if (m.parameters.epsilon) fail("multigrid takes an operator of one flavour, not a doublet");
  DiracParameters parameters = m.parameters;
  parameters.kappa = kappa;
  parameters.mu = mu;
  parameters.schur_mu = 0;
  parameters.even_odd = EvenOdd::symmetric;
  parameters.parity = Parity::even;
  parameters.inverse = CloverInverse::on_the_fly;
  parameters.link_check = LinkCheck::none;  // that is up to the operators that it serves
  return std::make_shared<Dirac>(m.source, Precision::f32, parameters);
}

/// Null for a user's operator, too.
std::shared_ptr<DiracFamily> in_single(const OperatorPtr& m) {
  if (const auto* family = dynamic_cast<DiracFamily*>(m.get())) return family->in_precision(Precision::f32);
  std::shared_ptr<Dirac> one = std::dynamic_pointer_cast<Dirac>(m);
  if (!one) one = std::dynamic_pointer_cast<Dirac>(m->lowered(Precision::f32));
  return one ? DiracFamily({one}).in_precision(Precision::f32) : nullptr;
}

MultigridPlan checked_plan(const Dirac& m, const MultigridOptions& options) {
  const Lattice& lattice = m.source.lattice();
  lattice.release_scratch();
  const std::size_t available = capacity_of_rank(lattice).available;
  MultigridPlan plan;
  agree(lattice.communicator(), [&] {
    if (m.parameters.kappa == 0) fail("multigrid needs a kappa other than 0");
    plan = plan_multigrid(lattice, options);
    const std::size_t limit = options.memory_limit.value_or(available);
    if (plan.bytes <= limit) return;
    fail(
        "too little memory for multigrid: rank {} needs about {} bytes and has {}; take fewer vectors, larger blocks "
        "or more ranks",
        lattice.communicator().rank(), plan.bytes, limit);
  });
  return plan;
}

}  // namespace

class MultigridState : public Adaptive {
 public:
  MultigridState(const std::shared_ptr<Dirac>& m, const MultigridOptions& options)
      : plan(checked_plan(*m, options)),
        options_(options),
        hierarchy_(m, plan, options),
        vectors_(hierarchy_, options) {}

  void set_up(std::uint64_t seed) {
    const Region region("multigrid::set_up");
    renew(counts.setups, options_.setup_rounds, [&] { vectors_.draw(seed); });
    rates_.clear();
    pristine_ = seed == options_.seed;
  }

  void set_up() { set_up(options_.seed); }
  void retry() override { set_up(options_.seed + ++retries_); }

  void forget() override {
    retries_ = 0;
    try {
      if (broken_ || stale_ || !pristine_ || hierarchy_.is_stale()) set_up();
    } catch (const Error&) {  // or the chain would stop at these links on every restart
      retry();
    }
    rates_.clear();
    lifetime_.reset();
  }

  void start_from(const Field& vectors) {
    renew(counts.setups, 0, [&] { vectors_.adopt(vectors); });
  }

  void refresh() {
    const Call call(lattice());
    if (broken_) return set_up();
    if (stale_ || hierarchy_.is_stale()) rebuild();
    improve(options_.refresh_rounds);
  }

  void rebuild() {
    const Call call(lattice());
    if (broken_) return set_up();
    stale_ = true;
    for (int l = 0; l < hierarchy_.depth(); ++l) hierarchy_.coarsen(l);
    for (int l = 0; l < hierarchy_.depth(); ++l) hierarchy_.coarse_stage(l);
    stale_ = false;
    ++moves_;
    pristine_ = false;
    ++counts.rebuilds;
  }

  void keep_levels() override {
    if (broken_ || stale_ || !hierarchy_.is_stale()) return;
    hierarchy_.keep();
    pristine_ = false;
  }

  void take_step() override {
    if (broken_ || stale_ || !hierarchy_.is_stale() || !lifetime_ || moves_ + 1 < *lifetime_) return;
    rebuild();
    improve(std::min(options_.refresh_rounds, 1));
  }

  OperatorPtr prepare(const OperatorPtr& m) override {
    const std::shared_ptr<DiracFamily> single = in_single(m);
    if (!single) fail("multigrid needs a CloverDirac whose clover term is invertible in single precision");
    const Dirac& first = *single->members[0];
    Dirac& held = *hierarchy_.reference;
    require_same_lattice("multigrid", held.source, first.source);
    for (const std::shared_ptr<Dirac>& member : single->members) {
      if (member->parameters.kappa == 0) fail("multigrid needs a kappa other than 0");
    }
    if (!share_storage(held.source, first.source) || !differ_in_mass_alone(held.parameters, first.parameters)) {
      hierarchy_.reference = reference_of(first, held.parameters.kappa, held.parameters.mu);
      stale_ = true;
      rates_.clear();
    }
    try {
      if (broken_ || stale_ || hierarchy_.is_stale()) rebuild();
      if (aged_) refresh();
    } catch (const Error&) {  // other vectors may give a coarse site term that has an inverse
      retry();
    }
    std::shared_ptr<DiracFamily> narrow = Hierarchy::in_cycle_precision(*single);
    target_ = narrow.get();
    smoother_ = Smoother(options_.smoothing_steps);
    return narrow;
  }

  void apply(Field& out, const Field& in, Adjoint adjoint) override {
    hierarchy_.precondition(out, in, *target_, adjoint, smoother_);
  }

  void converged(int iterations, double reduction) override {
    const double digits = -std::log10(reduction);
    if (!(digits >= 3 && std::isfinite(digits))) return;  // too short a solve to judge by
    const DiracParameters& p = target_->members[0]->parameters;
    const std::tuple key{p.kappa, p.mu, p.schur_mu, p.even_odd};
    const auto fresh = rates_.find(key);
    if (fresh != rates_.end() && moves_ > 0 && iterations > options_.refresh_factor * fresh->second * digits + 1) {
      aged_ = true;
      lifetime_ = moves_;
    }
    // Until the rate of an operator is known with vectors that fit the links, its first one has to serve.
    if (moves_ == 0 || !rates_.contains(key)) rates_[key] = iterations / digits;
  }

  [[nodiscard]] SpinorField<float> vectors() {
    if (broken_) set_up();
    SpinorField<float> v(lattice(), {.batch = plan.levels[0].vectors});
    vectors_.get(v);
    return v;
  }

  [[nodiscard]] const Lattice& lattice() const { return hierarchy_.reference->source.lattice(); }

  const MultigridPlan plan;
  MultigridCounts counts;

 private:
  void improve(int rounds) {
    const Region region("multigrid::refresh");
    renew(counts.refreshes, rounds, [] {});
  }

  template <class Start>
  void renew(int& count, int rounds, const Start& start) {
    const Call call(lattice());
    broken_ = true;
    lattice().release_scratch();
    start();
    for (int round = 0; round < rounds; ++round) vectors_.improve();
    lattice().release_scratch();
    broken_ = stale_ = aged_ = pristine_ = false;
    moves_ = 0;
    ++count;
  }

  MultigridOptions options_;
  Hierarchy hierarchy_;
  NullVectors vectors_;
  DiracFamily* target_ = nullptr;  ///< of the solve that is running
  Smoother smoother_{1};           ///< likewise
  /// For each operator, the iterations for a digit when the vectors last fitted the links.
  std::map<std::tuple<double, double, double, EvenOdd>, double> rates_;
  bool broken_ = true;           ///< an error has left the vectors half made
  bool stale_ = false;           ///< the coarse operators are not those of the reference
  int moves_ = 0;                ///< of the links, since the vectors were made for them
  std::optional<int> lifetime_;  ///< the moves after which the vectors last aged
  bool aged_ = false;
  bool pristine_ = false;  ///< nothing has changed since a set-up from the options' seed
  std::uint64_t retries_ = 0;
};

Adaptive& adaptive(const Multigrid& multigrid) { return multigrid.state(); }

}  // namespace detail

using namespace detail;

template <FieldReal Real>
Multigrid::Multigrid(const CloverDirac<Real>& m, const MultigridOptions& options)
    : state_(
          std::make_shared<MultigridState>(reference_of(m.state(), m.parameters().kappa, m.parameters().mu), options)) {
  state_->set_up();
}

template <FieldReal Real>
Multigrid::Multigrid(const CloverDirac<Real>& m, const SpinorField<float>& vectors, const MultigridOptions& options) {
  require_same_lattice("Multigrid", m.state().source, vectors);
  require_all_sites("Multigrid", vectors);
  MultigridOptions given = options;
  if (given.vectors.empty()) given.vectors = {vectors.batch()};
  if (given.vectors[0] != vectors.batch()) {
    fail("Multigrid: the options ask for {} vectors, but {} were given", given.vectors[0], vectors.batch());
  }
  state_ = std::make_shared<MultigridState>(reference_of(m.state(), m.parameters().kappa, m.parameters().mu), given);
  state_->start_from(vectors);
}

const MultigridPlan& Multigrid::plan() const { return state_->plan; }
const MultigridCounts& Multigrid::counts() const { return state_->counts; }
void Multigrid::rebuild() {
  state_->require_idle();
  state_->rebuild();
}
void Multigrid::refresh() {
  state_->require_idle();
  state_->refresh();
}
void Multigrid::set_up() {
  state_->require_idle();
  state_->set_up();
}
SpinorField<float> Multigrid::vectors() const { return state_->vectors(); }

template Multigrid::Multigrid(const CloverDirac<double>&, const MultigridOptions&);
template Multigrid::Multigrid(const CloverDirac<float>&, const MultigridOptions&);
template Multigrid::Multigrid(const CloverDirac<double>&, const SpinorField<float>&, const MultigridOptions&);
template Multigrid::Multigrid(const CloverDirac<float>&, const SpinorField<float>&, const MultigridOptions&);

}  // namespace trefoil
