/// \file
/// The Wilson flow, and the scales t0 and w0. docs/measurements.md has the formulas.
#pragma once

#include <array>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "trefoil/field/fields.hpp"

namespace trefoil {

/// Sums over each time slice. An energy is in lattice units, and the anisotropy is not in it.
struct FlowSlices {
  std::vector<double> space_plaquettes;  ///< the energy of the spatial plaquettes
  std::vector<double> time_plaquettes;   ///< that of the others, each shared between its two slices
  std::vector<double> space_clover;      ///< -tr F^2 of the spatial planes, for the traceless clover F
  std::vector<double> time_clover;       ///< that of the others
  std::vector<double> charge;            ///< from that F
};

/// Of the links as they are.
FlowSlices flow_slices(const GaugeField<double>& u);

/// One step of Lüscher's third-order Runge-Kutta scheme. For an `anisotropy`, see FlowOptions.
void flow_step(GaugeField<double>& u, double step, double anisotropy = 1);

/// Longer steps are unstable, and are refused. Not collective.
double longest_flow_step(double anisotropy = 1);

/// How far a flow goes, and how.
struct FlowOptions {
  /// A fixed step, after each of which it measures. By default the steps adapt, and it measures at the times (k /
  /// 20)^2.
  std::optional<double> step{};
  /// Where it ends. By default, once t^2 E and its slope have passed `reach` times 0.3, or the smoothing radius
  /// sqrt(8 t) has reached the least extent.
  std::optional<double> time{};
  double reach = 1;         ///< more than 1 for the curves of an ensemble, which must pass its mean scales
  double least_time = 0;    ///< before which it does not end for having passed them
  double tolerance = 1e-4;  ///< of an adaptive step: the root mean square of its second-order error on a link
  /// The spatial over the temporal spacing. Spatial links then feel their temporal staples its square times as much,
  /// and times are in spatial units. Other than 1, it needs a periodic lattice.
  double anisotropy = 1;
  /// The first and the last slice of the mean energies. By default all, or the middle half between two ends.
  std::optional<std::array<int, 2>> slices{};
  std::function<void(double time)> progress{};  ///< called on all ranks after each measurement
};

/// A NaN stands for a number that the flow does not give.
struct FlowScales {
  double t0 = std::numeric_limits<double>::quiet_NaN();  ///< where t^2 E = 0.3
  double w0 = std::numeric_limits<double>::quiet_NaN();  ///< the root of the time where t d(t^2 E)/dt = 0.3
  /// The root of the ratio of that slope in space and in time, where the first is 0.15.
  double anisotropy = std::numeric_limits<double>::quiet_NaN();
  std::string why_none{};  ///< empty if there are both scales
};

/// Lists over the flow time, from 0.
struct FlowReport {
  std::vector<double> time;              ///< of each measurement
  std::vector<double> plaquette_energy;  ///< a mean density, like the next two
  std::vector<double> clover_energy;     ///< E
  std::vector<double> space_energy;      ///< the part of E from the spatial planes
  std::vector<double> charge;            ///< of the whole lattice
  std::vector<FlowSlices> slices;        ///< what those are made from
  std::array<int, 2> averaged_slices{};  ///< the first and the last
  FlowScales scales;                     ///< of these links alone
  int steps = 0;                         ///< rejected ones too
};

/// Flows `u` in place.
FlowReport wilson_flow(GaugeField<double>& u, const FlowOptions& options = {});

/// From three lists of a FlowReport, or from their means over an ensemble, and the anisotropy of that flow. If the
/// measured one differs from an anisotropy other than 1 by over 5%, there are no scales. Not collective.
FlowScales flow_scales(std::span<const double> time, std::span<const double> clover_energy,
                       std::span<const double> space_energy, double anisotropy = 1);

}  // namespace trefoil
