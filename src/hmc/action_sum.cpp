#include <array>
#include <cmath>

#include "core/collective.hpp"
#include "dirac/dirac.hpp"
#include "dirac/kernels.hpp"
#include "field/launch.hpp"
#include "trefoil/core/error.hpp"
#include "trefoil/hmc/action_term.hpp"

namespace trefoil {
namespace detail {
namespace {

struct SpinorDensity {
  static constexpr LaunchShape shape = shapes::streaming;
  Spinors<double> y, x;
  int batch;
  double coefficient;
  double* density;

  TREFOIL_INLINE void operator()(const Site& site, int) const {
    double sum = 0;
    for (int i = 0; i < batch; ++i) sum += inner_product(y(site, i), x(site, i)).re;
    density[site.number] += coefficient * sum;
  }
};

struct KineticDensity {
  static constexpr LaunchShape shape = shapes::streaming;
  Momenta<double> p;
  double* density;

  TREFOIL_INLINE void operator()(const Site& x, int) const {
    double sum = 0;
    for (int mu = 0; mu < 4; ++mu) sum += norm2(to_matrix(p(x, mu)));
    density[x.number] += sum;
  }
};

struct DensityDifference {
  static constexpr LaunchShape shape = shapes::streaming;
  const double *a, *b;

  TREFOIL_INLINE Array<double, 1> operator()(const Site& x, int) const { return {a[x.number] - b[x.number]}; }
};

}  // namespace
}  // namespace detail

using namespace detail;

ActionSum::ActionSum(const Lattice& lattice)
    : lattice_(lattice), density_(device_of(lattice).borrow<double>("density", lattice.local_volume())) {
  lattice.state().device.zero(density_.get(), lattice.local_volume() * sizeof(double));
}

double* detail::density_of(const ActionSum& sum, const Field& field) {
  if (field.lattice() != sum.lattice_) throw Error("ActionSum: the field is on another lattice");
  return sum.density_.get();
}

void ActionSum::add(double coefficient, const SpinorField<double>& y, const SpinorField<double>& x) {
  require_same_sites("ActionSum", y, x);
  for_sites("trefoil::hmc::spinor_density", {lattice_, x.parity()},
            SpinorDensity{{reading(y)}, {reading(x)}, parts_of(x), coefficient, density_of(*this, x)});
}

void ActionSum::add_log_det(const CloverDirac<double>& m, const LogDetTerm& term) {
  if (term.coefficient == 0) return;
  const Call call(lattice_);
  if (clover_weight(m.parameters()) == 0) return add(term.coefficient * m.log_det_action(term.parity));
  for (const Parity sites : m.state().uniform_parts(term.parity)) {
    for (SiteTerm* factor : m.state().site_term(sites).factors()) {
      detail::add_log_det(density_of(*this, m.links()), -2 * term.coefficient, lattice_, sites,
                          factor->invertible_blocks(sites, Adjoint::no));
    }
  }
}

void ActionSum::add_kinetic(const MomentumField<double>& p) {
  for_sites("trefoil::hmc::kinetic_density", {lattice_}, KineticDensity{{reading(p)}, density_of(*this, p)});
}

double ActionSum::value() const { return minus(ActionSum(lattice_)); }

double ActionSum::minus(const ActionSum& other) const {
  if (other.lattice_ != lattice_) throw Error("ActionSum: the two sums are on different lattices");
  const DensityDifference difference{density_.get(), other.density_.get()};
  // Ranks that differed in delta H would differ in the Metropolis step.
  const double lump = lump_ - other.lump_;
  std::array ends{lump, -lump};
  if (std::isnan(lump)) ends.fill(INFINITY);
  max_over_ranks(lattice_.communicator(), ends);
  if (std::isfinite(ends[0]) && ends[0] + ends[1] > 1e-12 * (std::abs(ends[0]) + std::abs(ends[1])) + 1e-6)
    throw Error("ActionSum: the ranks have added different numbers; sum yours over the ranks first");
  return reduce_sites("trefoil::hmc::delta_h", {lattice_}, difference)[0] + (ends[0] - ends[1]) / 2;
}

}  // namespace trefoil
