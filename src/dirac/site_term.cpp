#include "dirac/site_term.hpp"

#include <algorithm>

namespace trefoil::detail {
namespace {

double larger_csw(const DiracParameters& p) {
  const double time = p.csw_t.value_or(p.csw);
  return std::abs(time) > std::abs(p.csw) ? time : p.csw;
}

}  // namespace

EdgeShifts edge_shifts(const Lattice& lattice, const DiracParameters& parameters) {
  const Boundary& boundary = boundary_of(lattice);
  if (boundary.is_periodic()) return {};
  const int slices = lattice.local_extents()[3];
  EdgeShifts edges{.slice_sites = static_cast<int>(lattice.local_volume() / slices)};
  for (int end = 0; end < 2; ++end) {
    edges.shift[end] = 2 * parameters.kappa * (parameters.cf[end] - 1);
    edges.first_site[end] = std::clamp(boundary.end(end) + 1 - 2 * end, -1, slices) * edges.slice_sites;
  }
  return edges;
}

PlaneWeights plane_weights(const DiracParameters& parameters) {
  const double larger = larger_csw(parameters);
  if (larger == 0) return {};
  return {parameters.csw / larger, parameters.csw_t.value_or(parameters.csw) / larger};
}

double clover_weight(const DiracParameters& parameters) { return -parameters.kappa * larger_csw(parameters); }

std::unique_ptr<SiteTerm> one_flavour_site_term(const Field& links, Precision precision,
                                                const DiracParameters& parameters, double shift) {
  const bool is_exponential = parameters.clover == CloverKind::exponential && clover_weight(parameters) != 0;
  return (is_exponential ? exponential_site_term : standard_site_term)(links, precision, parameters, shift);
}

std::unique_ptr<SiteTerm> make_site_term(const Field& links, Precision precision, const DiracParameters& parameters) {
  return parameters.epsilon ? doublet_site_term(links, precision, parameters)
                            : one_flavour_site_term(links, precision, parameters);
}

std::complex<double> mass_shift(const DiracParameters& parameters, double kappa, double mu) {
  return {parameters.kappa / kappa - 1, 2 * parameters.kappa * (mu - parameters.mu)};
}

bool differ_in_mass_alone(const DiracParameters& a, const DiracParameters& b) {
  const auto rest = [](const DiracParameters& p) {
    return std::tuple(p.csw, p.csw_t.value_or(p.csw), p.clover, p.epsilon, p.space_hop, p.cf, p.theta);
  };
  return rest(a) == rest(b);
}

}  // namespace trefoil::detail
