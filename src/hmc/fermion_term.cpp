#include "hmc/fermion_term.hpp"

#include <utility>

#include "core/collective.hpp"
#include "force/pseudofermion_action.hpp"

namespace trefoil::detail {

FermionTerm::FermionTerm(std::string name, const SmearedLinks& links, const TermOperator& m,
                         const FermionOptions& options, int pseudofermions)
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

void FermionTerm::start_trajectory() {
  is_drawn_ = true;
  offered_.clear();
  loose_.clear();
  solver_.refresh();
}

void FermionTerm::require_drawn() const {
  if (!is_drawn_) fail("{}: its pseudofermion has not been drawn", name_);
}

SpinorField<double> FermionTerm::temporary() const { return SpinorField<double>(scratch_like(phi_.member(0)).data()); }

void FermionTerm::begin_force(double slack) {
  require_drawn();
  offered_ = force_systems(loosened(force_tolerance_, slack));
  offered_version_ = links_.thin().data().version();
  for (std::size_t i = 0; i < loose_.size(); ++i) {
    offered_[i].x = std::move(loose_[i]);
    offered_[i].is_displaced = true;
  }
  loose_.clear();
}

void FermionTerm::offer_force(SolveQueue& queue, double slack) {
  const Call call(phi_.lattice());
  begin_force(slack);
  for (TermSystems& systems : offered_) solver_.offer(systems, queue);
}

std::deque<TermSystems> FermionTerm::solve_for_force(const ForceAccumulator& force) {
  if (offered_.empty() || offered_version_ != links_.thin().data().version()) begin_force(force.slack());
  std::deque<TermSystems> all = std::exchange(offered_, {});
  for (TermSystems& systems : all) solver_.solve(systems);
  for (std::size_t i = 0; i < all.size() && force.slack() > 1; ++i) {
    std::ranges::transform(all[i].x, std::back_inserter(loose_.emplace_back()), share<Field>);
  }
  return all;
}

void FermionTerm::add_inverse_force(ForceAccumulator& force, double coefficient, const Field& x) {
  auto scaled = temporary();  // the accumulator keeps it, while x may serve as a guess
  combine(scaled, {{std::sqrt(coefficient), x}});
  force.add_pseudofermion(links_, m_.front, scaled);
  pairs_ += parts_of(x);
}

void FermionTerm::add_inverse_action(ActionSum& sum, double coefficient, const Field& b, double shift,
                                     const Field& x) const {
  const auto add = [&](double factor, const Field& y, const Field& z) {
    sum.add(coefficient * factor, SpinorField<double>(y.data()), SpinorField<double>(z.data()));
  };
  action_products(*m_.dirac, b, x, add);
  if (shift != 0) add(-shift, x, x);
}

}  // namespace trefoil::detail
