#include "ensemble/tune_split.hpp"

#include <fmt/format.h>

#include "dirac/schur.hpp"
#include "ensemble/cheap_forces.hpp"
#include "ensemble/tune_pieces.hpp"
#include "hmc/trials.hpp"

namespace trefoil::detail {
namespace {

/// Twists that divide the singular values of M evenly on a logarithmic scale, and are then stretched.
struct Ladder {
  int rungs = 0;
  double stretch = 1;
  EvenOdd form = EvenOdd::asymmetric;
  int pseudofermions = 1;
};

class SplitSearch {
 public:
  SplitSearch(SplitTuner& tuner, const ActionEntry& given)
      : tuner_(tuner), given_(given), spectra_(tuner.spectra[&given]), best_{.form = given.quarks.even_odd} {}

  ActionEntry without_stiff_modes() {
    const SpectralRange& ends = spectrum(best_.form);
    const double condition = ends.largest / ends.least;
    const int rungs = condition > 1000 ? static_cast<int>(std::log(condition) / 3.5) : 0;
    return with_rough_forces(action_of({rungs, 1, best_.form}, true));
  }

  std::vector<MeasuredAction> run(Probe& probe) {
    probe_ = &probe;
    measure(best_);
    if (!given_.split) {
      const SpectralRange& ends = spectrum(best_.form);
      const double most = std::min(std::log(ends.largest / ends.least) / std::log(5), 7.0);
      for (int rungs = 1; rungs + 1 <= most && measure({rungs, 1, best_.form}) < 1.15; ++rungs) {
      }
      for (const double stretch : {2.0, 0.5}) {
        if (best_.rungs > 0 && best_.stretch == 1) measure({best_.rungs, stretch, best_.form});
      }
    }
    if (form_is_open()) measure({best_.rungs, best_.stretch, EvenOdd::symmetric});
    if (given_.is_rational() && !given_.degree && !given_.pieces.front().pseudofermions) {
      measure({best_.rungs, best_.stretch, best_.form, 2});
    }
    return std::move(measured_);
  }

 private:
  [[nodiscard]] const Lattice& lattice() const { return tuner_.builder.links(given_).thin().lattice(); }

  [[nodiscard]] bool form_is_open() const {
    if (given_.form_is_given || given_.range || given_.force_range) return false;  // a range is that of one form
    if (given_.is_rational()) {
      return std::ranges::find(given_.pieces, SolverChoice::multigrid, &PieceEntry::solver) == given_.pieces.end();
    }
    return !given_.split || given_.split->by != SplitBy::schur_mu || given_.split->values.empty();
  }

  const SpectralRange& spectrum(EvenOdd form) {
    // For two flavours it only places the rungs, so that of one form serves all.
    if (given_.kind == ActionKind::two_flavours) form = given_.quarks.even_odd;
    if (given_.degree) return *given_.range;
    if (const auto known = spectra_.find(form); known != spectra_.end()) return known->second;
    show(tuner_.options, fmt::format("kappa {}: estimating the spectrum", given_.quarks.kappa));
    DiracParameters quarks = given_.quarks;
    quarks.even_odd = form;
    if (given_.regularisation) quarks.schur_mu = given_.regularisation->mu;
    // Quarks that need multigrid would exceed the limit of their solves here.
    const int limit = std::max(given_.max_iterations, 200000);
    return spectra_[form] = estimate_spectrum(CloverDirac(tuner_.builder.links(given_).smeared(), quarks), limit);
  }

  Split split_of(const Ladder& ladder) {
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

  ActionEntry action_of(const Ladder& ladder, bool cheap_forces) {
    ActionEntry action = given_;
    action.quarks.even_odd = ladder.form;
    action.form_is_given = true;
    if (!action.split) {
      action.split = split_of(ladder);
      action.pieces.resize(action.pieces_for(action.split->values.size()), given_.pieces.back());
    }
    if (action.is_rational() && !action.degree) {
      for (PieceEntry& piece : action.pieces)
        piece.pseudofermions = piece.pseudofermions.value_or(ladder.pseudofermions);
      if (cheap_forces && !action.range && !action.force_range)
        action.force_range = force_range_around(spectrum(ladder.form), lattice());
    }
    return action;
  }

  /// With about the approximation that it is going to get.
  [[nodiscard]] ActionEntry with_rough_forces(ActionEntry action) const {
    for (PieceEntry& piece : action.pieces) {
      piece.action_tolerance = piece.action_tolerance.value_or(1e-8);
      if (action.is_rational() && !action.degree)
        piece.force_accuracy = piece.force_accuracy.value_or(force_accuracy_for(lattice().volume(), 0.02));
    }
    return action;
  }

  /// Returns its score over the best before it.
  double measure(const Ladder& ladder) {
    MeasuredAction way{action_of(ladder, tuner_.cheap_forces), spectrum(ladder.form)};
    const ActionEntry& action = way.action;
    ActionEntry probed = action;
    if (tuner_.cheap_forces) {
      probed = with_rough_forces(action);
      for (PieceEntry& piece : probed.pieces) piece.force_tolerance = piece.force_tolerance.value_or(1e-7);
    }
    show(tuner_.options,
         fmt::format("kappa {}: measuring the split [{}]", action.quarks.kappa, fmt::join(action.split->values, ", ")));
    way.pieces = probe_->profiles(tuner_.builder.terms(probed));
    const double score = tuner_.score(way);
    const double ratio = score / least_;
    const bool is_best = measured_.empty() || ratio < 0.98;  // the simpler way wins a tie
    measured_.insert(is_best ? measured_.begin() : measured_.end(), std::move(way));
    if (is_best) {
      best_ = ladder;
      least_ = score;
    }
    return ratio;
  }

  SplitTuner& tuner_;
  const ActionEntry& given_;
  std::map<EvenOdd, SpectralRange>& spectra_;
  Probe* probe_ = nullptr;
  std::vector<MeasuredAction> measured_;
  Ladder best_;
  double least_ = INFINITY;
};

}  // namespace

ActionEntry SplitTuner::without_stiff_modes(const ActionEntry& given) {
  return given.kind == ActionKind::gauge ? given : SplitSearch(*this, given).without_stiff_modes();
}

std::vector<MeasuredAction> SplitTuner::search(const ActionEntry& given, Probe& probe) {
  return SplitSearch(*this, given).run(probe);
}

}  // namespace trefoil::detail
