// T = A + N, where the Hermitian A acts on each flavour alike, and N = i twist gamma_5 tau_3 - mixing tau_1 commutes
// with it. The square of N is the number r^2 = mixing^2 - twist^2, so
//
//     T^-1 = (A - N) (A + r)^-1 (A - r)^-1.
//
// A + r and A - r are site terms of one flavour, with a shift or a twist. Solving with one after the other keeps the
// digits that going through A^2 - r^2 would lose.
#include "dirac/kernels.hpp"

namespace trefoil::detail {
namespace {

class DoubletSiteTerm final : public SiteTerm {
 public:
  DoubletSiteTerm(const Field& links, Precision precision, const DiracParameters& parameters)
      : twist_(2 * parameters.kappa * parameters.mu), mixing_(2 * parameters.kappa * *parameters.epsilon) {
    const std::complex<double> root = doublet_root(twist_, mixing_);
    DiracParameters single = parameters;
    single.epsilon.reset();
    single.inverse = CloverInverse::on_the_fly;
    for (int i = 0; i < 2; ++i) {
      const double sign = i == 0 ? 1 : -1;
      single.mu = root.imag() == 0 ? 0 : sign * root.imag() / (2 * parameters.kappa);
      factors_[i] = one_flavour_site_term(links, precision, single, sign * root.real());
    }
  }

  SiteTermData blocks(Adjoint adjoint) override {
    SiteTermData term = factors_[0]->blocks(adjoint);
    term.shift = 0;
    term.twist = twist_;
    term.mixing = mixing_;
    return term;
  }

  SiteTermData invertible_blocks(Parity sites, Adjoint adjoint) override {
    for (const auto& factor : factors_) factor->invertible_blocks(sites, adjoint);
    return blocks(adjoint);
  }

  std::vector<SiteTerm*> factors() override { return {factors_[0].get(), factors_[1].get()}; }
  double log_det(Parity sites) override { return factors_[0]->log_det(sites) + factors_[1]->log_det(sites); }
  SiteDerivative derivative() override { return factors_[0]->derivative(); }

 private:
  double twist_;
  double mixing_;
  std::array<std::unique_ptr<SiteTerm>, 2> factors_;
};

}  // namespace

std::unique_ptr<SiteTerm> doublet_site_term(const Field& links, Precision precision,
                                            const DiracParameters& parameters) {
  return std::make_unique<DoubletSiteTerm>(links, precision, parameters);
}

}  // namespace trefoil::detail
