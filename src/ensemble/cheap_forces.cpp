#include "ensemble/cheap_forces.hpp"

#include <fmt/core.h>

#include <cmath>

#include "ensemble/tune_pieces.hpp"
#include "hmc/rational.hpp"
#include "hmc/rational_term.hpp"

namespace trefoil::detail {
namespace {

/// It stays the same if the run file orders its actions otherwise. Two actions with one key only share a wider range.
std::string key_of(const ActionEntry& action) {
  const DiracParameters& quarks = action.quarks;
  return fmt::format("{} {} {}", quarks.kappa, quarks.mu, name_in(even_odd_names(), quarks.even_odd));
}

// A cheap force is that of a slightly different action, and delta H gets the change of the difference. That is a sum
// over the modes of the pseudofermion, which are off by about the accuracy.
constexpr double variance_of_site = 12;  // over the square of the accuracy: 6 modes, at either end

}  // namespace

double variance_of_forces(const ActionEntry& action, std::int64_t volume) {
  double sum = 0;
  for (const PieceEntry& piece : action.pieces) sum += std::pow(piece.force_accuracy.value_or(0), 2);
  return variance_of_site * static_cast<double>(volume) * sum;
}

double force_accuracy_for(std::int64_t volume, double variance) {
  const double accuracy = std::sqrt(variance / (variance_of_site * static_cast<double>(volume)));
  return to_digits(std::clamp(accuracy, rational_accuracy, 0.01), 1);
}

// The least singular value scatters by about 2 kappa over the root of the volume (arXiv:hep-lat/0512021).
SpectralRange force_range_around(const SpectralRange& spectrum, const Lattice& lattice) {
  const double scatter = 0.25 / std::sqrt(static_cast<double>(lattice.volume()));
  const double gap = std::sqrt(spectrum.least);
  const double lowest_gap = std::max(std::min(0.7 * gap, gap - 6 * scatter), gap / 8);
  const double largest = to_digits(1.25 * spectrum.largest, 2);
  return {to_digits(std::max(lowest_gap * lowest_gap, 2e-12 * largest), 2), largest};
}

bool leaves_force_open(const ActionEntry& action) {
  return action.is_rational() && !action.degree && !action.pieces.front().force_accuracy;
}

ActionEntry with_cheap_force(ActionEntry action, std::int64_t volume, const ForceRanges& stored) {
  if (!action.range && !action.force_range) {
    if (!stored.contains(key_of(action))) return action;
    action.force_range = stored.at(key_of(action));
  }
  constexpr double negligible_variance = 0.01;
  for (PieceEntry& piece : action.pieces) {
    piece.force_accuracy = force_accuracy_for(volume, negligible_variance / static_cast<double>(action.pieces.size()));
    piece.force_tolerance = piece.force_tolerance.value_or(1e-8);
  }
  return action;
}

ChainTerms::ChainTerms(const GaugeField<double>& u, Algorithm algorithm, ForceRanges& ranges, std::int64_t cheap_from)
    : lattice_(u.lattice()),
      algorithm_(std::move(algorithm)),
      ranges_(ranges),
      cheap_from_(cheap_from),
      builder_(u, algorithm_.actions) {
  for (const ActionEntry& action : algorithm_.actions) terms_.push_back(terms_of(action));
}

bool ChainTerms::is_open(const ActionEntry& action) const {
  return leaves_force_open(action) && lattice_.volume() >= cheap_from_;
}

// Terms that have no range yet only serve to find the spectrum.
std::vector<TermPtr> ChainTerms::terms_of(const ActionEntry& action) {
  return builder_.terms(is_open(action) ? with_cheap_force(action, lattice_.volume(), ranges_) : action);
}

bool ChainTerms::cover_spectra() {
  bool has_changed = false;
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    const ActionEntry& action = algorithm_.actions[i];
    if (!is_open(action) || action.range || action.force_range) continue;
    const SpectralRange found = spectrum_of(*terms_[i].front());
    const SpectralRange wanted = force_range_around(found, lattice_);
    const auto [entry, is_new] = ranges_.try_emplace(key_of(action), wanted);
    SpectralRange& range = entry->second;
    if (!is_new && std::max(found.least, wanted.least) >= range.least && found.largest <= range.largest) continue;
    range.largest = std::max(range.largest, wanted.largest);
    range.least = std::max(std::min(range.least, wanted.least), 2e-12 * range.largest);
    has_changed = true;
  }
  for (std::size_t i = 0; i < terms_.size() && has_changed; ++i) {
    if (is_open(algorithm_.actions[i])) terms_[i] = terms_of(algorithm_.actions[i]);
  }
  return has_changed;
}

std::vector<IntegratorLevel> ChainTerms::levels() const {
  std::vector<TermPtr> all;
  for (const std::vector<TermPtr>& terms : terms_) all.insert(all.end(), terms.begin(), terms.end());
  return algorithm_.levels_with(all);
}

}  // namespace trefoil::detail
