// An integrator of order n with the step e adds, for each term of its level,
//
//     c e^(2n) |d^(n-1) F / dt^(n-1)|^2 (1 + (e omega / knee)^4)
//
// to the variance of delta H. The first factors are exact for a harmonic force. The last stands for the higher orders,
// with omega^4 = |d^3 F / dt^3|^2 / |dF / dt|^2. Terms count as independent, as pseudofermions are. c and the knee are
// fitted to chains with Wilson's and Iwasaki's action, two flavours and a ratio, and hold there to a factor of 3.
//
// No variance shows how near a few stiff modes are to the limit of stability. They come from the lowest eigenvalues of
// the quarks, which are much lower on some links of a chain. So every term also keeps a distance from that limit.
#include "hmc/level_plan.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/fail.hpp"
#include "hmc/integrator.hpp"

namespace trefoil::detail {
namespace {

struct Scheme {
  Integrator integrator;
  int order;
  double forces;       ///< in a step; the two solves of a force gradient are shorter than others
  double coefficient;  ///< c
  double knee;
  double stability;  ///< the e omega from which a harmonic mode grows
};

constexpr double share_of_stability = 0.45;

constexpr std::array<Scheme, 4> schemes{{{Integrator::leapfrog, 2, 1, 0.065, 1.8, 2},
                                         {Integrator::omelyan, 2, 2, 3.3e-4, 1.8, 2.55},
                                         {Integrator::omelyan4, 4, 5, 2e-9, 0.72, 3.14},
                                         {Integrator::force_gradient, 4, 2.4, 4e-6, 1.3, 3.46}}};

const Scheme& scheme_of(Integrator integrator) { return *std::ranges::find(schemes, integrator, &Scheme::integrator); }

/// A level, in a trajectory whose outermost level takes one step.
struct Scale {
  const Scheme* scheme;
  double forces;
  double error;    ///< the mean of e^n over the trajectory
  double longest;  ///< of its steps
};

std::vector<Scale> scales_of(const std::vector<LevelChoice>& levels, double length) {
  std::vector<Scale> scales;
  double intervals = 1;
  double longest = length;
  double mean2 = std::pow(length, 2);
  double mean4 = std::pow(length, 4);
  for (const LevelChoice& level : levels) {
    const Scheme& scheme = scheme_of(*level.integrator);
    const double steps = scales.empty() ? 1 : *level.steps;
    intervals *= steps;
    longest /= steps;
    mean2 /= std::pow(steps, 2);
    mean4 /= std::pow(steps, 4);
    scales.push_back({&scheme, intervals * scheme.forces, scheme.order == 2 ? mean2 : mean4, longest});

    std::vector<double> drifts;
    const std::vector<double> parts = shares(scheme.integrator);
    for (std::size_t k = 1; k < parts.size(); k += 2) drifts.push_back(parts[k]);
    const auto moment = [&](int power) {
      return std::accumulate(drifts.begin(), drifts.end(), 0.0,
                             [&](double s, double d) { return s + std::pow(d, power); });
    };
    intervals *= static_cast<double>(drifts.size());
    longest *= std::ranges::max(drifts);
    mean2 *= moment(3);
    mean4 *= moment(5);
  }
  return scales;
}

class Search {
 public:
  Search(const std::vector<TermProfile>& terms, const FixedLevels& fixed, const PlanGoal& goal)
      : terms_(terms), fixed_(fixed), goal_(goal), limit_(goal.limit()) {
    plan_.term_levels.resize(terms.size());
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const std::optional<int> level = i < fixed.term_levels.size() ? fixed.term_levels[i] : std::nullopt;
      if (level) plan_.term_levels[i] = *level;
      if (!level) open_terms_.push_back(i);
      const TermProfile& term = terms[i];
      frequencies_.push_back(term.slope2 > 0 ? std::pow(term.third2 / term.slope2, 0.25) : 0);
      update_cost_ = std::min(update_cost_, term.force_cost + term.shared_cost);
    }
    update_cost_ /= 2;  // of the links, beside the cheapest force
    // A term that costs much for its error belongs further out.
    std::ranges::stable_sort(open_terms_, {}, [&](std::size_t i) {
      return terms[i].third2 / (terms[i].force_cost + std::numeric_limits<double>::min());
    });
  }

  LevelPlan best() {
    for (std::size_t count = 1; count <= max_tuned_levels; ++count) {
      if (fixed_.levels.empty() ? count == max_tuned_levels : count != fixed_.levels.size()) continue;
      given_ = fixed_.levels;
      given_.resize(count);
      plan_.levels = given_;
      choose_level(0);
    }
    return best_;
  }

 private:
  static constexpr int max_steps = 100000;

  void choose_level(std::size_t l) {
    if (l == given_.size()) {
      scales_ = scales_of(plan_.levels, fixed_.length);
      return place_term(0, 0);
    }
    for (const Scheme& scheme : schemes) {
      // Omelyan's is better than leapfrog at any step that is accurate.
      if (given_[l].integrator ? scheme.integrator != *given_[l].integrator : scheme.integrator == Integrator::leapfrog)
        continue;
      for (const int steps : {1, 2, 3, 4, 6, 8, 12, 16}) {
        plan_.levels[l] = {scheme.integrator, given_[l].steps.value_or(steps)};
        choose_level(l + 1);
        if (l == 0 || given_[l].steps) break;
      }
    }
  }

  /// Gives the open terms from the k-th on a level that is at least `least`.
  void place_term(std::size_t k, int least) {
    if (k == open_terms_.size()) return choose_outer_steps();
    for (int level = least; level < std::ssize(given_); ++level) {
      plan_.term_levels[open_terms_[k]] = level;
      place_term(k + 1, level);
    }
  }

  [[nodiscard]] double variance(int steps) const {
    double sum = 0;
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      const Scale& scale = scales_[plan_.term_levels[i]];
      const Scheme& scheme = *scale.scheme;
      const double shrink = 1.0 / steps / steps;
      const double error = scale.error * (scheme.order == 2 ? shrink : shrink * shrink);
      const double phase = scale.longest / steps * frequencies_[i] / scheme.knee;
      const double derivative2 = scheme.order == 2 ? terms_[i].slope2 : terms_[i].third2;
      sum += scheme.coefficient * error * error * derivative2 * (1 + phase * phase * phase * phase);
    }
    return sum;
  }

  /// The fewest outer steps that are safe for the stiffest modes.
  [[nodiscard]] int stable_steps() const {
    double steps = 1;
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      const Scale& scale = scales_[plan_.term_levels[i]];
      steps = std::max(steps, scale.longest * terms_[i].own_frequency / (share_of_stability * scale.scheme->stability));
    }
    return static_cast<int>(std::min(std::ceil(steps), 1.0 * max_steps));
  }

  /// For each step of the outermost level, and for the rest.
  [[nodiscard]] std::pair<double, double> costs() const {
    std::array<double, max_tuned_levels> shared{};
    double per_step = scales_.back().forces * update_cost_;
    double rest = 0;
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      const int level = plan_.term_levels[i];
      per_step += scales_[level].forces * terms_[i].force_cost;
      shared[level] = std::max(shared[level], terms_[i].shared_cost);
      rest += terms_[i].force_cost + terms_[i].shared_cost + terms_[i].trajectory_cost;
    }
    for (std::size_t l = 0; l < scales_.size(); ++l) per_step += scales_[l].forces * shared[l];
    return {per_step, rest};
  }

  void choose_outer_steps() {
    const auto [per_step, rest] = costs();
    const int stable = stable_steps();
    int least = given_[0].steps.value_or(stable);
    int most = given_[0].steps.value_or(max_steps);
    if (is_met_ && !given_[0].steps) {  // more steps than these cost more than the best so far
      most = static_cast<int>(std::clamp((score_ - rest) / (per_step + 1e-300), 1.0, 1.0 * max_steps));
      if (most < least || variance(most) > limit_) return;
    }
    while (least < most) {
      const int middle = (least + most) / 2;
      variance(middle) <= limit_ ? most = middle : least = middle + 1;
    }
    plan_.levels[0].steps = most;
    plan_.cost = most * per_step + rest;
    plan_.variance = variance(most);
    const bool is_met = plan_.variance <= limit_;
    const double danger = std::pow(std::max(1.0 * stable / most, 1.0), 4);  // above 1 only with fixed steps
    const double score = danger * (is_met ? goal_.cost_per_accepted(plan_) : plan_.variance * std::pow(plan_.cost, 2));
    if (!best_.levels.empty() && (is_met == is_met_ ? !(score < score_ * (1 - 1e-9)) : is_met_)) return;
    best_ = plan_;
    is_met_ = is_met;
    score_ = score;
  }

  const std::vector<TermProfile>& terms_;
  const FixedLevels& fixed_;
  const PlanGoal& goal_;
  double limit_;
  double update_cost_ = std::numeric_limits<double>::max();
  std::vector<double> frequencies_;
  std::vector<std::size_t> open_terms_;
  std::vector<LevelChoice> given_;
  std::vector<Scale> scales_;
  LevelPlan plan_;
  LevelPlan best_;
  bool is_met_ = false;  ///< by the best
  double score_ = 0;     ///< of the best
};

}  // namespace

double LevelPlan::forces(int level) const { return 1 + *levels[0].steps * scales_of(levels, 1)[level].forces; }

std::vector<IntegratorLevel> LevelPlan::with_terms(const std::vector<TermPtr>& terms) const {
  std::vector<IntegratorLevel> filled;
  filled.reserve(levels.size());
  for (const LevelChoice& level : levels) filled.push_back({*level.integrator, *level.steps});
  for (std::size_t i = 0; i < terms.size(); ++i) filled[term_levels[i]].terms.push_back(terms[i]);
  return filled;
}

double acceptance_at(double variance) { return std::erfc(std::sqrt(variance / 8)); }

double variance_at(double acceptance) {
  double low = 0;
  double high = 1000;
  for (int round = 0; round < 60; ++round) {
    const double middle = (low + high) / 2;
    (acceptance_at(middle) > acceptance ? low : high) = middle;
  }
  return low;
}

LevelPlan plan_levels(const std::vector<TermProfile>& terms, const FixedLevels& fixed, const PlanGoal& goal) {
  if (fixed.levels.size() > max_tuned_levels) {
    fail("at most {} levels can be tuned, not {}", max_tuned_levels, fixed.levels.size());
  }
  return Search(terms, fixed, goal).best();
}

}  // namespace trefoil::detail
