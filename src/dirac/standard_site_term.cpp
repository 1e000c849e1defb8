#include "dirac/block_site_term.hpp"
#include "dirac/derived.hpp"

namespace trefoil::detail {
namespace {

class StandardSiteTerm final : public BlockSiteTerm {
 public:
  StandardSiteTerm(const Field& links, Precision precision, const DiracParameters& parameters, double shift)
      : BlockSiteTerm(links, precision, parameters, shift) {
    if (clover_weight(p_) != 0) clover_ = Derived::of(links, {Item::clover, precision}, plane_weights(p_));
  }

  SiteDerivative derivative() override { return {clover_weight(p_)}; }

 private:
  SiteTermData hermitian_part() override {
    return {.clover = clover_ ? reading(clover_->field()) : Location{},
            .scale = clover_weight(p_),
            .edges = edge_shifts(links_.lattice(), p_)};
  }

  std::shared_ptr<Derived> clover_;
};

}  // namespace

std::unique_ptr<SiteTerm> standard_site_term(const Field& links, Precision precision, const DiracParameters& parameters,
                                             double shift) {
  return std::make_unique<StandardSiteTerm>(links, precision, parameters, shift);
}

}  // namespace trefoil::detail
