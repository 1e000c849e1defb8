#include "trefoil/gauge/covariant.hpp"

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "field/checks.hpp"
#include "gauge/covariant_sum.hpp"

namespace trefoil::detail {
namespace {

// Shifts are as cheap as hops, so the ranks do not confer on these checks.
void check_shift(std::string_view user, const Field& out, const Field& u, const Field& in, const Theta& theta) {
  require_stencil_fields(user, out, u, in);
  require_parity(user, "the output", out, opposite(in.parity()));
  for (const double angle : theta) require_finite("theta", angle);
}

}  // namespace

void covariant_difference(Field& out, const Field& u, const Field& in, int mu, double forward, double backward,
                          const Theta& theta) {
  require_direction(mu);
  check_shift("covariant shift", out, u, in, theta);
  launch_covariant_sum(out, u, in, {mu, mu + 1, forward, backward}, theta);
}

void laplacian(Field& out, const Field& u, const Field& in, Directions directions, const Theta& theta) {
  require_parity("laplacian", "the input", in, Parity::both);
  check_shift("laplacian", out, u, in, theta);
  const int count = directions == Directions::all ? 4 : 3;
  launch_covariant_sum(out, u, in, {0, count, 1, 1, -2.0 * count}, theta);
}

void gaussian_smear(Field& psi, const Field& u, const GaussianSmearing& smearing) {
  const Call call(u.lattice());
  const double width2 = smearing.width * smearing.width;
  require_parity("gaussian_smear", "the source", psi, Parity::both);
  agree(psi.lattice().communicator(), [&] {
    require_finite("the width", smearing.width);
    if (smearing.steps >= 1.5 * width2) return;
    fail("gaussian_smear: the width {} needs at least {} steps, not {}", smearing.width, std::ceil(1.5 * width2),
         smearing.steps);
  });
  Field other = scratch_like(psi);
  check_shift("gaussian_smear", other, u, psi, smearing.theta);
  Field* from = &psi;
  Field* to = &other;
  for (int step = 0; step < smearing.steps; ++step, std::swap(from, to)) {
    const double weight = width2 / (4.0 * smearing.steps);
    launch_covariant_sum(*to, u, *from, {0, 3, weight, weight, 1 - 6 * weight}, smearing.theta);
  }
  copy(psi, *from);
}

}  // namespace trefoil::detail
