/// \file
/// The interface of an action term. The sign and norm of a force are those of force/pieces.hpp.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "trefoil/force/pieces.hpp"
#include "trefoil/gauge/smeared_links.hpp"

namespace trefoil {

class ActionSum;
class ForceAccumulator;

namespace detail {
/// A double for each of this rank's sites, in device memory. Refuses a field of another lattice.
double* density_of(const ActionSum& sum, const Field& field);
}  // namespace detail

/// A part of the action. It holds on to its gauge field, as an operator does, and uses the links as they are at each
/// call. All ranks make each call, and an error must be thrown on all.
class ActionTerm {
 public:
  virtual ~ActionTerm() = default;

  /// For reports and messages.
  [[nodiscard]] virtual std::string name() const = 0;
  /// Starts a trajectory: draws any pseudofermion, and forgets what earlier ones have left behind.
  virtual void refresh(std::uint64_t /*seed*/) {}
  /// Adds its action on the present links.
  virtual void add_action(ActionSum& sum) = 0;
  /// Adds the force times `force.coefficient()`.
  virtual void add_force(ForceAccumulator& force) = 0;
  /// The iterations of all its solves so far.
  [[nodiscard]] virtual std::int64_t iterations() const { return 0; }
  /// Its cost so far, counted without a clock and the same on all ranks. The unit is an iteration of CG on a clover
  /// operator. Only a tuner with `Costs::counted` needs it.
  [[nodiscard]] virtual double work() const { return 0; }
};

/// A term may stand only once in the levels of an Hmc.
using TermPtr = std::shared_ptr<ActionTerm>;

/// An action that is kept site by site, so that the difference of two keeps its digits on a large lattice.
class ActionSum {
 public:
  /// Zero.
  explicit ActionSum(const Lattice& lattice);
  ActionSum(const ActionSum&) = delete;
  ActionSum& operator=(const ActionSum&) = delete;
  ~ActionSum() = default;

  /// S += action, a number that all ranks agree on. It is not kept by site.
  void add(double action) { lump_ += action; }
  /// S += coefficient Re y^dagger x
  void add(double coefficient, const SpinorField<double>& y, const SpinorField<double>& x);
  /// S += term.coefficient times `m.log_det_action(term.parity)`
  void add_log_det(const CloverDirac<double>& m, const LogDetTerm& term);
  /// S += -sum tr P^2
  void add_kinetic(const MomentumField<double>& p);

  /// The total over the whole lattice.
  [[nodiscard]] double value() const;
  /// This action less the other, subtracted on each site before the sum is taken.
  [[nodiscard]] double minus(const ActionSum& other) const;

 private:
  friend double* detail::density_of(const ActionSum& sum, const Field& field);

  Lattice lattice_;
  std::shared_ptr<double[]> density_;
  double lump_ = 0;
};

/// Adds the forces of several terms to a momentum. The fermion forces on the same links and boundary phases are put
/// off until `finish`, and then share one chain rule. Up to 6 pairs of vectors share a clover derivative.
class ForceAccumulator {
 public:
  /// Keeps a reference to `p`, which it adds to and does not clear.
  explicit ForceAccumulator(MomentumField<double>& p, double slack = 1);
  ForceAccumulator(const ForceAccumulator&) = delete;
  ForceAccumulator& operator=(const ForceAccumulator&) = delete;
  ~ForceAccumulator();

  /// P += coefficient F. The links must stay as they are until `finish`. A term may add others in this way: the
  /// coefficients multiply.
  void add(ActionTerm& term, double coefficient);
  /// Adds the forces that were put off. The destructor does not.
  void finish();

  /// \name For terms
  /// The functions that add a force apply `coefficient()` themselves. `m` is built on `links.smeared()`, and it and
  /// the vectors must stay as they are until `finish`.
  ///@{

  /// The one that was given to `add`. Not collective, like the next two.
  [[nodiscard]] double coefficient() const { return coefficient_; }
  /// This force may have so many times the usual error. It is above 1 for the first force of a force-gradient step,
  /// which only displaces the links a little.
  [[nodiscard]] double slack() const { return slack_; }
  /// For a term that adds its force itself, times `coefficient()`.
  [[nodiscard]] MomentumField<double>& momentum() const { return p_; }
  /// The force of pair.coefficient Re y^dagger M x, with x and y held fixed.
  void add_bilinear(const SmearedLinks& links, const CloverDirac<double>& m, const VectorPair<double>& pair);
  /// The force of phi^dagger (M^dagger M + shift)^-1 phi, from its solution x, summed over a batch.
  void add_pseudofermion(const SmearedLinks& links, const CloverDirac<double>& m, const SpinorField<double>& x);
  /// The force of term.coefficient times `m.log_det_action(term.parity)`.
  void add_log_det(const SmearedLinks& links, const CloverDirac<double>& m, const LogDetTerm& term);
  ///@}

 private:
  struct Group;
  Group& group(const SmearedLinks& links, const CloverDirac<double>& m);

  MomentumField<double>& p_;
  double slack_;
  double coefficient_ = 1;
  std::vector<std::unique_ptr<Group>> groups_;
};

}  // namespace trefoil
