#include "ensemble/tune_split.hpp"

#include <fmt/format.h>

#include "dirac/schur.hpp"
#include "ensemble/cheap_forces.hpp"
#include "ensemble/tune_pieces.hpp"
#include "hmc/trials.hpp"

namespace trefoil::detail {

ActionEntry SplitTuner::without_stiff_modes() { return with_rough_forces(action_of(plausible_ladder(), true)); }

std::vector<MeasuredAction> SplitTuner::search(const Search& how) {
  Ladder best = plausible_ladder();
  std::vector measured{measure(best, how)};
  double least = how.score(measured.front());
  // Returns whether it is the best so far. It must gain more than the noise of a clock.
  const auto wins = [&](const Ladder& ladder) {
    MeasuredAction way = measure(ladder, how);
    const double score = how.score(way);
    const bool is_best = score < 0.98 * least;
    measured.insert(is_best ? measured.begin() : measured.end(), std::move(way));
    if (is_best) std::tie(best, least) = std::pair(ladder, score);
    return is_best;
  };

  if (!given_.split) {
    const int first = best.rungs;
    const double most = std::min(std::log(condition()) / std::log(5), 7.0);
    while (best.rungs + 2 <= most && wins({best.rungs + 1, 1, best.form})) {
    }
    while (best.rungs <= first && best.rungs > 0 && wins({best.rungs - 1, 1, best.form})) {
    }
    if (best.rungs > 0 && !wins({best.rungs, 0.5, best.form})) wins({best.rungs, 2, best.form});
  }
  // The symmetric form halves the work of CG at best, and light quarks gain more from the batches of multigrid, which
  // only the twists of the asymmetric form share.
  if (form_is_open() && condition() < 5000) wins({best.rungs, best.stretch, EvenOdd::symmetric});
  // A split already smooths the force, and for less.
  if (given_.is_rational() && !given_.degree && !given_.pieces.front().pseudofermions && best.rungs == 0) {
    wins({0, 1, best.form, 2});
  }
  return measured;
}

bool SplitTuner::form_is_open() const {
  if (given_.form_is_given || given_.range || given_.force_range) return false;  // a range is that of one form
  if (given_.is_rational()) {
    return std::ranges::find(given_.pieces, SolverChoice::multigrid, &PieceEntry::solver) == given_.pieces.end();
  }
  return !given_.split || given_.split->by != SplitBy::schur_mu || given_.split->values.empty();
}

const SpectralRange& SplitTuner::spectrum(EvenOdd form) {
  // For two flavours it only places the rungs, so that of one form serves all.
  if (given_.kind == ActionKind::two_flavours) form = given_.quarks.even_odd;
  if (given_.degree) return *given_.range;
  if (const auto known = spectra_.find(form); known != spectra_.end()) return known->second;
  show(options_, fmt::format("kappa {}: estimating the spectrum", given_.quarks.kappa));
  DiracParameters quarks = given_.quarks;
  quarks.even_odd = form;
  if (given_.regularisation) quarks.schur_mu = given_.regularisation->mu;
  // Quarks that need multigrid would exceed the limit of their solves here.
  const int limit = std::max(given_.max_iterations, 200000);
  return spectra_[form] = estimate_spectrum(CloverDirac(builder_.links(given_).smeared(), quarks), limit);
}

double SplitTuner::condition() {
  const SpectralRange& ends = spectrum(given_.quarks.even_odd);
  return ends.largest / ends.least;
}

SplitTuner::Ladder SplitTuner::plausible_ladder() {
  const bool is_stiff = !given_.split && condition() > 1000;
  return {is_stiff ? static_cast<int>(std::log(condition()) / 3.5) : 0, 1, given_.quarks.even_odd};
}

Split SplitTuner::split_of(const Ladder& ladder) {
  const DiracParameters& quarks = given_.quarks;
  const SpectralRange& ends = spectrum(ladder.form);
  const bool by_schur_mu = given_.is_rational() || Schur::takes_twist(ladder.form);
  Split split{by_schur_mu || ladder.rungs == 0 ? SplitBy::schur_mu : SplitBy::mu};
  for (int i = 1; i <= ladder.rungs; ++i) {
    const double shift = ends.least * std::pow(ends.largest / ends.least, i / (ladder.rungs + 1.0));
    const double twist = ladder.stretch * std::sqrt(shift) / (2 * quarks.kappa);
    if (given_.regularisation && twist < 1.5 * given_.regularisation->mu) continue;
    // mu twists both parities, and so a Schur operator twice as much.
    const double mu = twist / (Schur::domain(ladder.form, quarks.parity) == Parity::both ? 1 : 2);
    split.values.push_back(to_digits(by_schur_mu ? twist : std::copysign(std::abs(quarks.mu) + mu, quarks.mu), 2));
  }
  return split;
}

ActionEntry SplitTuner::action_of(const Ladder& ladder, bool cheap_forces) {
  ActionEntry action = given_;
  action.quarks.even_odd = ladder.form;
  action.form_is_given = true;
  if (!action.split) {
    action.split = split_of(ladder);
    action.pieces.resize(action.pieces_for(action.split->values.size()), given_.pieces.back());
  }
  if (action.is_rational() && !action.degree) {
    for (PieceEntry& piece : action.pieces) piece.pseudofermions = piece.pseudofermions.value_or(ladder.pseudofermions);
    if (cheap_forces && !action.range && !action.force_range)
      action.force_range = force_range_around(spectrum(ladder.form), lattice());
  }
  return action;
}

// With about the approximation that it is going to get.
ActionEntry SplitTuner::with_rough_forces(ActionEntry action) const {
  for (PieceEntry& piece : action.pieces) {
    piece.action_tolerance = piece.action_tolerance.value_or(1e-8);
    if (action.is_rational() && !action.degree)
      piece.force_accuracy = piece.force_accuracy.value_or(force_accuracy_for(lattice().volume(), 0.02));
  }
  return action;
}

MeasuredAction SplitTuner::measure(const Ladder& ladder, const Search& how) {
  MeasuredAction way{action_of(ladder, how.cheap_forces), spectrum(ladder.form)};
  ActionEntry probed = way.action;
  if (how.cheap_forces) {
    probed = with_rough_forces(probed);
    for (PieceEntry& piece : probed.pieces) piece.force_tolerance = piece.force_tolerance.value_or(1e-7);
  }
  show(options_,
       fmt::format("kappa {}: measuring the split [{}]", probed.quarks.kappa, fmt::join(probed.split->values, ", ")));
  way.pieces = how.probe.profiles(builder_.terms(probed));
  return way;
}

}  // namespace trefoil::detail
