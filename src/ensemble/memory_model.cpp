// It counts the fields of a trajectory: those that it keeps, and the temporaries. The lattice's pool has as many of
// each shape as were ever in use together, and is emptied around a set-up of multigrid. The tests of `--dry-run`
// compare the sum with what runs take.
#include "ensemble/memory_model.hpp"

#include <set>

#include "exec/device.hpp"
#include "field/format.hpp"
#include "force/force_sum.hpp"
#include "hmc/rational.hpp"
#include "multigrid/joint_solve.hpp"
#include "multigrid/plan.hpp"

namespace trefoil::detail {
namespace {

double site_bytes(Item item, int parts, Precision precision = Precision::f64) {
  return parts * Format{item, precision}.bytes();
}

/// In single, and on a GPU in 16 bits too.
double lowered_bytes(Item item, int parts) {
  return site_bytes(item, parts, Precision::f32) +
         (Device::is_host() ? 0 : site_bytes(item, parts, Precision::fixed16));
}

class MemoryModel {
 public:
  MemoryModel(const RankGrid& grid, const TimeBoundary& boundary, const Algorithm& algorithm)
      : grid_(grid), has_ends_(boundary.kind != BoundaryKind::periodic), volume_(sites(0)) {
    displaces_ = std::ranges::any_of(
        algorithm.levels, [](const LevelChoice& level) { return level.integrator == Integrator::force_gradient; });
    constexpr double transfer_buffer = 4 << 20;
    const double links = site_bytes(Item::link18, 4);
    const double momentum = site_bytes(Item::momentum, 4);
    kept_ = links * (sites(2) + volume_) + momentum * volume_ + halo_tables();
    pool_ = (momentum + 3 * sizeof(double) + (displaces_ ? links : 0)) * volume_ + transfer_buffer;
    for (int mu = 0; mu < 4; ++mu) {
      if (has_halo(mu)) messages_ = std::max(messages_, 4 * links * sites(2) / (grid.local[mu] + 4));
    }
  }

  void add(const ActionEntry& action, bool with_multigrid) {
    add_links(action);
    add_site_terms(action);
    const DiracParameters& quarks = action.quarks;
    const double spinor =
        site_bytes(Item::spinor, quarks.flavours()) * volume_ / (quarks.even_odd == EvenOdd::none ? 1 : 2);
    const bool has_gcr = std::ranges::count(action.pieces, SolverChoice::gcr, &PieceEntry::solver) > 0;
    solver_ = std::max(solver_, spinor * (has_gcr ? 23 : action.is_rational() ? 7 : 4.5));
    action.is_rational() ? add_rational(action, spinor) : add_two_flavours(action, spinor);
    if (!with_multigrid) return;
    multigrid_systems_ += action.is_rational() ? 2 : action.pieces.size();
    solver_ = std::max(solver_, spinor * multigrid_vectors(action));
    if (!multigrids_.emplace(smearing_of(action), quarks.csw, quarks.clover).second) return;
    const MultigridOptions options = action.multigrid.value_or(MultigridOptions{});
    const MultigridBytes bytes = multigrid_bytes(grid_, plan_levels(grid_, options).levels, options.smoothing_steps);
    kept_ += static_cast<double>(bytes.kept) +
             site_bytes(Item::link18, 4, Precision::f32) * sites(action.stout.steps > 0 ? 1 : 2);
    messages_ = std::max(messages_, static_cast<double>(bytes.messages));
    set_up_ = std::max(set_up_, static_cast<double>(bytes.set_up));
  }

  [[nodiscard]] double bytes() const {
    double faces = 0;
    for (int mu = 0; mu < 4; ++mu) faces += grid_.is_split(mu) ? volume_ / grid_.local[mu] : 0;
    const double pairs = std::min<double>(pairs_, ForceSum::enough_pairs);
    const double kick = solutions_ + (pairs_ > 0 ? images_ * pairs / pairs_ : 0);
    const double messages = std::max(messages_, 2 * pairs * site_bytes(Item::half_spinor, 1) * faces);
    return kept_ + 2 * messages + std::max(pool_ + std::max(kick, shifts_) + shifts_ / 2 + solver_, set_up_);
  }

 private:
  using Smearing = std::tuple<double, int, std::array<bool, 4>>;
  static Smearing smearing_of(const ActionEntry& a) { return {a.stout.rho, a.stout.steps, a.stout.directions}; }

  [[nodiscard]] bool has_halo(int mu) const { return grid_.is_split(mu) || (mu == 3 && has_ends_); }
  [[nodiscard]] double sites(int radius) const {
    double count = 1;
    for (int mu = 0; mu < 4; ++mu) count *= grid_.local[mu] + (has_halo(mu) ? 2 * radius : 0);
    return count;
  }
  [[nodiscard]] double halo_tables() const {
    double count = 2 * sizeof(int);
    for (const int extent : grid_.local) count *= extent + 2 * max_radius;
    return sites(1) > volume_ ? count : 0;
  }
  /// Whether that has not been counted yet.
  bool is_new(const std::string& what, const Smearing& of = {}) { return shared_.emplace(what, of).second; }

  /// In double. GCR keeps its directions in single, and takes about 2.4 for a digit after a quick start.
  [[nodiscard]] double multigrid_vectors(const ActionEntry& action) const {
    const double tolerance = action.pieces.front().force_tolerance.value_or(FermionOptions().force_tolerance);
    const int restart = joint_restart(SolverOptions().restart, multigrid_systems_);
    const double directions = std::clamp<double>(-2.4 * std::log10(tolerance) - 3, 1, restart);
    const double of_system = 4 + directions / 2 + (Device::is_host() ? 6.5 : 5);
    // A batch always has room for the most systems, and single solves keep a few vectors of their own.
    return multigrid_systems_ > 1 ? max_joint_systems * of_system + 5 : of_system;
  }

  void add_links(const ActionEntry& action) {
    const int steps = action.stout.steps;
    if (is_new("links", smearing_of(action)))
      kept_ +=
          steps * site_bytes(Item::link18, 4) * sites(1) + lowered_bytes(Item::link12, 4) * sites(steps > 0 ? 1 : 2);
    if (steps > 0 && is_new("chain rule"))
      pool_ += site_bytes(Item::link18, 4) * sites(1) + site_bytes(Item::momentum, 4) * volume_;
  }

  void add_site_terms(const ActionEntry& action) {
    const DiracParameters& quarks = action.quarks;
    if (quarks.csw == 0 && quarks.csw_t.value_or(0) == 0) return;
    const auto in_all_precisions = [&](Item item) { return (site_bytes(item, 2) + lowered_bytes(item, 2)) * volume_; };
    if (is_new("clover", smearing_of(action))) kept_ += in_all_precisions(Item::clover);
    if (is_new("force")) pool_ += site_bytes(Item::tensor, 6) * sites(1);
    const auto pieces = static_cast<double>(action.pieces.size());
    const SplitBy by = action.split.value_or(Split{}).by;
    if (quarks.clover == CloverKind::exponential && is_new(std::to_string(quarks.kappa), smearing_of(action)))
      kept_ += (by == SplitBy::kappa ? pieces : 1) *
               (in_all_precisions(Item::clover) + in_all_precisions(Item::clover_rest));
  }

  void add_two_flavours(const ActionEntry& action, double spinor) {
    const auto pieces = static_cast<double>(action.pieces.size());
    const bool is_shift = action.split.value_or(Split{}).by == SplitBy::schur_mu && action.quarks.mu == 0;
    const double ratios = is_shift ? 0 : pieces - 1;
    kept_ += spinor * pieces * (1 + action.history);
    images_ += spinor * (pieces * (action.quarks.even_odd == EvenOdd::none ? 2 : 4) + 3 * ratios);
    solutions_ += spinor * pieces;
    pairs_ += pieces + ratios;
  }

  void add_rational(const ActionEntry& action, double spinor) {
    const DiracParameters& quarks = action.quarks;
    const double for_pole = quarks.even_odd == EvenOdd::none ? 2 : 4;
    const auto add_force = [&](std::size_t poles, int pseudofermions) {
      const double solutions = static_cast<double>(poles) * pseudofermions;
      images_ += spinor * for_pole * solutions;
      // A force gradient keeps those of all terms as guesses.
      solutions_ = displaces_ ? solutions_ + spinor * solutions : std::max(solutions_, spinor * solutions);
      pairs_ += solutions * quarks.flavours();
    };
    const auto add_solve = [&](std::size_t poles) { shifts_ = std::max(shifts_, spinor * static_cast<double>(poles)); };
    if (action.degree) {
      add_force(*action.degree, 1);
      add_solve(*action.degree);
    }
    ShiftRatio w{.heavy = 0};
    for (std::size_t i = 0; i < action.pieces.size(); ++i) {
      const int count = action.pieces[i].pseudofermions.value_or(1);
      kept_ += spinor * count;
      if (action.degree) continue;
      w = {*w.heavy};
      if (i + 1 < action.pieces.size()) w.heavy = std::pow(2 * quarks.kappa * action.split->values[i], 2);
      const double power = -0.5 / count;
      const std::size_t exact = approximate_power(w, power, *action.range).shifts.size();
      const double accuracy = action.pieces[i].force_accuracy.value_or(rational_accuracy);
      const SpectralRange range = action.force_range.value_or(*action.range);
      add_force(accuracy > rational_accuracy ? fit_power(w, power, range, accuracy).shifts.size() : exact, count);
      add_solve(exact);
    }
  }

  const RankGrid& grid_;
  bool has_ends_;
  double volume_;
  bool displaces_ = false;
  double kept_ = 0;
  double pool_ = 0;
  double solutions_ = 0;  // that a kick holds at once
  double images_ = 0;     // of all its pairs on both parities, of which a ForceSum holds only some
  double shifts_ = 0;     // the solutions of the largest multi-shift solve, which also takes as many vectors in single
  double solver_ = 0;     // the pool's vectors for the largest solve
  double set_up_ = 0;     // of multigrid
  double messages_ = 0;   // the largest, but for those of a force
  double pairs_ = 0;      // of vectors in a force
  std::size_t multigrid_systems_ = 0;
  std::set<std::pair<std::string, Smearing>> shared_;
  std::set<std::tuple<Smearing, double, CloverKind>> multigrids_;
};

}  // namespace

std::size_t trajectory_bytes(const RankGrid& grid, const TimeBoundary& boundary, const Algorithm& algorithm,
                             const std::function<bool(const ActionEntry&)>& with_multigrid) {
  MemoryModel model(grid, boundary, algorithm);
  for (const ActionEntry& action : algorithm.actions) {
    if (action.kind != ActionKind::gauge) model.add(action, with_multigrid(action));
  }
  return static_cast<std::size_t>(model.bytes());
}

}  // namespace trefoil::detail
