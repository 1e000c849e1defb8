#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "trefoil/dense/tile_product.hpp"
#include "trefoil/dirac/clover_dirac.hpp"

namespace trefoil {

namespace detail {
class MultigridState;
}

/// The three lists have an entry for each coarse level, of which there are 1 to 3. What they leave out is chosen.
/// If blocks are given, there are as many levels as the longest list has entries.
struct MultigridOptions {
  std::vector<Coordinates> blocks{};  ///< in sites of the level above; by default near 4^4, and 2^4 below
  std::vector<int> vectors{};         ///< by default as on the level above, or 24
  std::vector<double> mu_factors{};   ///< by default 1, but 4 on the coarsest of several
  int setup_rounds = 5;               ///< of inverse iteration on the vectors, each followed by coarsening
  int refresh_rounds = 2;             ///< the same, in a refresh
  /// The vectors are refreshed once a solve has needed this many times the iterations that it did with new ones.
  double refresh_factor = 1.3;
  int smoothing_steps = 4;  ///< on the fine level, 1 to 8; coarse ones take 2
  /// Bytes on each rank. By default what its GPU has free, or its share of the memory of its host.
  std::optional<std::size_t> memory_limit{};
  std::uint64_t seed = 1;                        ///< of the random vectors that a set-up starts from
  TileProduct product = TileProduct::automatic;  ///< for all levels
};

/// One coarse level, with all that the options left out filled in.
struct MultigridLevel {
  Coordinates block;    ///< in sites of the level above
  Coordinates extents;  ///< of this level, over all ranks
  int vectors;          ///< a site has twice as many components
  double mu_factor;     ///< the level's twisted mass over that of the fine operator
};

/// The levels of a Multigrid, from fine to coarse, and their memory.
struct MultigridPlan {
  std::vector<MultigridLevel> levels;  ///< the coarse ones
  std::size_t bytes = 0;               ///< an estimate of the most that a set-up adds to a rank's memory
};

/// What a Multigrid would build. Allocates nothing, and is not collective.
MultigridPlan plan_multigrid(const Lattice& lattice, const MultigridOptions& options = {});

/// How often a Multigrid has done each of its jobs.
struct MultigridCounts {
  int setups = 0;     ///< the constructor's included
  int refreshes = 0;  ///< of the vectors
  int rebuilds = 0;   ///< of the coarse operators, apart from the rounds of a set-up or a refresh
};

/// Adaptive multigrid, for `SolverOptions::multigrid`. It serves any CloverDirac on its lattice but a doublet: every
/// kappa other than 0, every twist and even-odd form, and the adjoint. Make it from the lightest, at whose kappa and mu
/// it always finds its vectors.
///
/// It keeps itself up to date. A solve first rebuilds the coarse operators if more than kappa and mu has changed,
/// and refreshes the vectors if they have aged. A solve that fails is tried once more after a new set-up.
/// Copies are the same solver.
class Multigrid {
 public:
  /// Sets up from random vectors.
  template <FieldReal Real>
  explicit Multigrid(const CloverDirac<Real>& m, const MultigridOptions& options = {});
  /// Takes the given vectors for the first coarse level as they are.
  template <FieldReal Real>
  Multigrid(const CloverDirac<Real>& m, const SpinorField<float>& vectors, const MultigridOptions& options = {});
  ///@{
  /// Shares the vectors, the coarse operators and the counts.
  Multigrid(const Multigrid&) = default;
  Multigrid& operator=(const Multigrid&) = default;
  ///@}
  ~Multigrid() = default;

  /// Fixed at construction. Not collective, like the next.
  [[nodiscard]] const MultigridPlan& plan() const;
  /// Since construction, whether on request or by itself.
  [[nodiscard]] const MultigridCounts& counts() const;

  /// Computes all coarse operators from the present links and vectors.
  void rebuild();
  /// Improves the vectors for the present links.
  void refresh();
  /// Starts again from the random vectors of the seed.
  void set_up();

  /// The vectors of the first coarse level, as a batch. They fit any blocks and rank grid; see `write_vectors`.
  [[nodiscard]] SpinorField<float> vectors() const;

  /// \cond Internal
  [[nodiscard]] detail::MultigridState& state() const { return *state_; }
  /// \endcond

 private:
  std::shared_ptr<detail::MultigridState> state_;
};

}  // namespace trefoil
