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
  }

  void start_from(const Field& vectors) {
    renew(counts.setups, 0, [&] { vectors_.adopt(vectors); });
  }

  void refresh() {
    const Region region("multigrid::refresh");
    const Call call(lattice());
    if (broken_) return set_up();
    if (stale_ || hierarchy_.is_stale()) rebuild();
    renew(counts.refreshes, options_.refresh_rounds, [] {});
  }

  void rebuild() {
    const Call call(lattice());
    if (broken_) return set_up();
    stale_ = true;
    for (int l = 0; l < hierarchy_.depth(); ++l) hierarchy_.coarsen(l);
    for (int l = 0; l < hierarchy_.depth(); ++l) hierarchy_.coarse_stage(l);
    stale_ = false;
    moved_ = true;
    pristine_ = false;
    ++counts.rebuilds;
  }

  OperatorPtr prepare(const OperatorPtr& m) override {
    const bool fits = m->precision() == Precision::f32 && dynamic_cast<Dirac*>(m.get()) != nullptr;
    OperatorPtr single = fits ? m : m->lowered(Precision::f32);
    target_ = dynamic_cast<Dirac*>(single.get());
    if (target_ == nullptr) fail("multigrid needs a CloverDirac whose clover term is invertible in single precision");
    const DiracParameters& wanted = target_->parameters;
    Dirac& held = *hierarchy_.reference;
    require_same_lattice("multigrid", held.source, target_->source);
    if (wanted.kappa == 0) fail("multigrid needs a kappa other than 0");
    if (!share_storage(held.source, target_->source) || !differ_in_mass_alone(held.parameters, wanted)) {
      hierarchy_.reference = reference_of(*target_, held.parameters.kappa, held.parameters.mu);
      stale_ = true;
      rates_.clear();
    }
    try {
      if (broken_ || stale_ || hierarchy_.is_stale()) rebuild();
      if (aged_) refresh();
    } catch (const Error&) {  // other vectors may give a coarse site term that has an inverse
      retry();
    }
    return single;
  }

  void apply(Field& out, const Field& in, Adjoint adjoint) override {
    hierarchy_.precondition(out, in, *target_, adjoint);
  }

  void converged(int iterations, double reduction) override {
    const double digits = -std::log10(reduction);
    if (!(digits >= 3 && std::isfinite(digits))) return;  // too short a solve to judge by
    const DiracParameters& p = target_->parameters;
    const std::tuple key{p.kappa, p.mu, p.schur_mu, p.even_odd};
    if (const auto fresh = rates_.find(key); fresh != rates_.end()) {
      aged_ = aged_ || (moved_ && iterations > options_.refresh_factor * fresh->second * digits + 1);
    }
    // Until the rate of an operator is known with vectors that fit the links, its first one has to serve.
    if (!moved_ || !rates_.contains(key)) rates_[key] = iterations / digits;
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
  template <class Start>
  void renew(int& count, int rounds, const Start& start) {
    const Call call(lattice());
    broken_ = true;
    lattice().release_scratch();
    start();
    for (int round = 0; round < rounds; ++round) vectors_.improve();
    lattice().release_scratch();
    broken_ = stale_ = moved_ = aged_ = pristine_ = false;
    ++count;
  }

  MultigridOptions options_;
  Hierarchy hierarchy_;
  NullVectors vectors_;
  Dirac* target_ = nullptr;  ///< of the solve that is running
  /// For each operator, the iterations for a digit when the vectors last fitted the links.
  std::map<std::tuple<double, double, double, EvenOdd>, double> rates_;
  bool broken_ = true;  ///< an error has left the vectors half made
  bool stale_ = false;  ///< the coarse operators are not those of the reference
  bool moved_ = false;  ///< the vectors were made for other links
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
