#include <optional>

#include "core/fail.hpp"
#include "dirac/derived.hpp"
#include "dirac/kernels.hpp"

namespace trefoil::detail {
namespace {

class StandardSiteTerm final : public SiteTerm {
 public:
  StandardSiteTerm(const Field& links, Precision precision, const DiracParameters& parameters)
      : links_(share(links)),
        precision_(precision),
        p_(parameters),
        clover_(p_.csw == 0 ? nullptr : Derived::of(links, {Item::clover, precision})) {}

  SiteTermData blocks(Adjoint adjoint) override {
    return {clover_ ? reading(clover_->field()) : Location{}, {}, weight(), twist(), adjoint == Adjoint::yes};
  }

  SiteTermData invertible_blocks(Parity sites, Adjoint adjoint) override {
    SiteTermData term = blocks(adjoint);
    for (int parity = 0; parity < 2; ++parity) {
      if (!holds(sites, parity)) continue;
      const std::optional<Field>& stored = inverted(parity).stored;
      if (!stored) continue;
      std::byte* even = term.inverse.even;
      term.inverse = reading(*stored);
      if (parity == 1) term.inverse.even = even;
    }
    return term;
  }

  double log_det(Parity sites) override {
    const double even = holds(sites, 0) ? inverted(0).log_det : 0;
    return even + (holds(sites, 1) ? inverted(1).log_det : 0);
  }

  [[nodiscard]] double weight() const override { return -p_.kappa * p_.csw; }

  [[nodiscard]] bool is_shifted_to(const DiracParameters& other) const override { return other.csw == p_.csw; }

  [[nodiscard]] std::complex<double> shift(double kappa, double mu) const override {
    return {p_.kappa / kappa - 1, 2 * p_.kappa * (mu - p_.mu)};
  }

 private:
  struct Inverted {
    std::uint64_t version = 0;
    double log_det = 0;
    std::optional<Field> stored;
  };

  [[nodiscard]] double twist() const { return 2 * p_.kappa * p_.mu; }

  const Inverted& inverted(int parity) {
    Inverted& known = inverted_[parity];
    const std::uint64_t version = links_.data().version();
    if (known.version == version) return known;
    const Lattice& lattice = links_.lattice();
    if (!clover_) {
      known.log_det = 3 * static_cast<double>(lattice.volume()) * std::log1p(twist() * twist());
      return known;
    }

    const auto sites = static_cast<Parity>(parity);
    const SiteTermData term = blocks(Adjoint::no);
    known.log_det = sum_log_det(lattice, sites, term);
    if (!std::isfinite(known.log_det)) {
      fail("the clover term is singular at site {} (kappa {}, csw {}, mu {})",
           to_text(coordinates_of(singular_site(lattice, sites, term), lattice.extents())), p_.kappa, p_.csw, p_.mu);
    }
    if (p_.inverse == CloverInverse::stored) {
      const Shape shape{{Item::chiral_matrix, computed(precision_)}, 2, sites};
      if (!known.stored) known.stored.emplace(make_storage(lattice, shape, Lifetime::own));
      store_inverse(*known.stored, term);
    }
    known.version = version;
    return known;
  }

  Field links_;
  Precision precision_;
  DiracParameters p_;
  std::shared_ptr<Derived> clover_;
  std::array<Inverted, 2> inverted_;
};

}  // namespace

std::unique_ptr<SiteTerm> standard_site_term(const Field& links, Precision precision,
                                             const DiracParameters& parameters) {
  return std::make_unique<StandardSiteTerm>(links, precision, parameters);
}

}  // namespace trefoil::detail
