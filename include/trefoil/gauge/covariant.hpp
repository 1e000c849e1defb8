/// \file
/// Covariant shifts and what is made of them. Links may have any precision and format, and need a halo radius of 1;
/// the arithmetic is that of the spinors. `out` is overwritten and shares no storage with `in`.
#pragma once

#include "trefoil/field/fields.hpp"
#include "trefoil/lattice/boundary.hpp"

namespace trefoil {

/// Whether a shift fetches from x + mu or from x - mu.
enum class Shift { forward, backward };
/// The mu that a Laplacian sums over: x, y and z, or t as well.
enum class Directions { spatial, all };

/// psi <- (1 + width^2 Laplacian / (4 steps))^steps psi, with the spatial Laplacian. On unit links a point becomes
/// exp(-r^2 / width^2). It needs steps >= 3 width^2 / 2, or the shortest waves would grow.
struct GaussianSmearing {
  double width = 0;            ///< in lattice spacings
  int steps = 0;               ///< each applies the Laplacian once
  Theta theta = antiperiodic;  ///< its entry for time has no effect
};

namespace detail {
void covariant_difference(Field& out, const Field& u, const Field& in, int mu, double forward, double backward,
                          const Theta& theta);
void laplacian(Field& out, const Field& u, const Field& in, Directions directions, const Theta& theta);
void gaussian_smear(Field& psi, const Field& u, const GaussianSmearing& smearing);
}  // namespace detail

/// out(x) = U_mu(x) in(x + mu), or U_mu(x - mu)^dagger in(x - mu). The spinors are on all sites, or on opposite
/// parities.
template <FieldStorage Stored, FieldStorage Link>
void covariant_shift(SpinorField<Stored>& out, const GaugeField<Link>& u, const SpinorField<Stored>& in, int mu,
                     Shift shift, const Theta& theta = antiperiodic) {
  detail::covariant_difference(out, u, in, mu, shift == Shift::forward ? 1 : 0, shift == Shift::backward ? 1 : 0,
                               theta);
}

/// out = (forward - backward) / 2, for spinors as above.
template <FieldStorage Stored, FieldStorage Link>
void covariant_derivative(SpinorField<Stored>& out, const GaugeField<Link>& u, const SpinorField<Stored>& in, int mu,
                          const Theta& theta = antiperiodic) {
  detail::covariant_difference(out, u, in, mu, 0.5, -0.5, theta);
}

/// out = sum_mu (forward + backward - 2) in, on all sites.
template <FieldStorage Stored, FieldStorage Link>
void laplacian(SpinorField<Stored>& out, const GaugeField<Link>& u, const SpinorField<Stored>& in,
               Directions directions, const Theta& theta = antiperiodic) {
  detail::laplacian(out, u, in, directions, theta);
}

/// Smears a source on all sites, in place.
template <FieldStorage Stored, FieldStorage Link>
void gaussian_smear(SpinorField<Stored>& psi, const GaugeField<Link>& u, const GaussianSmearing& smearing) {
  detail::gaussian_smear(psi, u, smearing);
}

}  // namespace trefoil
