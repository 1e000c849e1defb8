#include "algebra/clover_exponential.hpp"
#include "dirac/kernels.hpp"
#include "dirac/site_blocks.hpp"
#include "field/launch.hpp"

namespace trefoil::detail {
namespace {

/// It computes in double in any case, since it is short beside a solve.
struct Exponentiate {
  static constexpr LaunchShape shape = shapes::site_term<double>;
  AnyClover exponent, clover;
  AnyCloverRest rest;
  double weight;
  Edges<double> edges;

  TREFOIL_INLINE void operator()(const Site& x, int chirality) const {
    const ChiralMatrix<double> k = expand(exponent(x, chirality), weight, {});
    const ChiralMatrix<double> k2 = hermitian_product(k, k);
    const ChiralMatrix<double> k3 = hermitian_product(k2, k);
    const auto q = CloverExponential<double>(k2, k3).minus_one();
    const double edge = edges.at(x);
    const auto quadratic = [&](double constant, int first) {
      return constant * identity<double, 6>() + (1 + edge) * q[first] * k + (1 + edge) * q[first + 1] * k2;
    };
    ChiralMatrix<double> sum = quadratic(edge + (1 + edge) * q[0], 1);
    add_product(sum, k3, quadratic((1 + edge) * q[3], 4));
    const HermitianParts<double> parts = split_hermitian(sum);
    clover.store(x, chirality, parts.block);
    rest.store(x, chirality, parts.rest);
  }
};

}  // namespace

void exponentiate(Field& clover, Field& rest, const SiteDerivative& of) {
  for_sites("trefoil::dirac::exponentiate", sites_of(clover),
            Exponentiate{{of.exponent}, {writing(clover)}, {writing(rest)}, of.weight, Edges<double>(of.edges)});
}

}  // namespace trefoil::detail
