// The passes over vectors that end a step of BiCGStab. With s the residual after the step along p, v = M p and t = M s.
#pragma once

#include "field/vectors.hpp"

namespace trefoil::detail {

/// r -= alpha v with alpha = rho / shadow^dagger v, on one rank and without a wait for the host. That sum passes
/// through `on_device`, and is in the pinned `on_host` after the next wait.
void begin_half_step(Field& r, const Field& v, const Field& shadow, Scalar rho, Complex<double>* on_device,
                     Complex<double>* on_host);

/// They give omega, and foretell the sums of the next residual, s - omega t.
struct StabiliserSums {
  Products ts;
  Scalar shadow_s;
  Scalar shadow_t;
};

StabiliserSums stabiliser_sums(const Field& t, const Field& s, const Field& shadow);

struct BiCgStabFactors {
  Scalar alpha;
  Scalar omega;
  Scalar beta;
};

/// x += alpha p + omega s; then r = s - omega t, in the place of s; then p = r + beta (p - omega v).
void take_bicgstab_step(Field& x, Field& s, Field& p, const Field& t, const Field& v, const BiCgStabFactors& factors);

}  // namespace trefoil::detail
