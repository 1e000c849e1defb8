#include "dirac/block_site_term.hpp"
#include "dirac/derived.hpp"
#include "dirac/kernels.hpp"

namespace trefoil::detail {
namespace {

/// c exp(weight K) - 1, as the 27 reals of a block that have the form of K, and the other 9. Operators that differ only
/// in their twist share it.
class Exponential {
 public:
  static std::shared_ptr<Exponential> of(const Field& links, Precision precision, const DiracParameters& p) {
    const PlaneWeights planes = plane_weights(p);
    return shared_by_users<Exponential>(links, {Item::clover_rest, precision},
                                        {p.kappa, clover_weight(p), planes.space, planes.time, p.cf[0], p.cf[1]},
                                        precision, p);
  }

  Exponential(const Field& links, Precision precision, const DiracParameters& p)
      : links_(share(links)),
        p_(p),
        clover_(make_storage(links.lattice(), {{Item::clover, precision}, 2}, Lifetime::own)),
        rest_(make_storage(links.lattice(), {{Item::clover_rest, precision}, 2}, Lifetime::own)) {
    const Precision full = stored_precision(links) == Precision::f64 ? Precision::f64 : computed(precision);
    if (full != precision) precise_ = of(links, full, p);
    exponent_ = Derived::of(links, {Item::clover, full}, plane_weights(p));
  }

  SiteTermData blocks() {
    if (const std::uint64_t version = links_.data().version(); version != version_) {
      if (precise_) {
        precise_->blocks();
        copy(clover_, precise_->clover_);
        copy(rest_, precise_->rest_);
      } else {
        exponentiate(clover_, rest_, derivative());
      }
      version_ = version;
    }
    return {.clover = reading(clover_), .rest = reading(rest_), .scale = 1};
  }

  SiteDerivative derivative() {
    return {clover_weight(p_), reading(exponent_->field()), edge_shifts(links_.lattice(), p_)};
  }

 private:
  Field links_;
  DiracParameters p_;
  Field clover_;
  Field rest_;
  std::shared_ptr<Exponential> precise_;  ///< what this one is rounded from, if any
  std::shared_ptr<Derived> exponent_;
  std::uint64_t version_ = 0;
};

class ExponentialSiteTerm final : public BlockSiteTerm {
 public:
  ExponentialSiteTerm(const Field& links, Precision precision, const DiracParameters& parameters, double shift)
      : BlockSiteTerm(links, precision, parameters, shift),
        exponential_(Exponential::of(links, precision, parameters)) {}

  SiteDerivative derivative() override { return exponential_->derivative(); }

 private:
  SiteTermData hermitian_part() override { return exponential_->blocks(); }

  std::shared_ptr<Exponential> exponential_;
};

}  // namespace

std::unique_ptr<SiteTerm> exponential_site_term(const Field& links, Precision precision,
                                                const DiracParameters& parameters, double shift) {
  return std::make_unique<ExponentialSiteTerm>(links, precision, parameters, shift);
}

}  // namespace trefoil::detail
