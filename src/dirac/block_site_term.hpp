#pragma once

#include "dirac/site_term.hpp"

namespace trefoil::detail {

/// A site term of one flavour: a Hermitian 6x6 block for each chirality, plus a shift and a twist. This class inverts
/// it, once for each set of links.
class BlockSiteTerm : public SiteTerm {
 public:
  BlockSiteTerm(const Field& links, Precision precision, const DiracParameters& parameters, double shift)
      : links_(share(links)), p_(parameters), precision_(precision), shift_(shift) {}

  SiteTermData blocks(Adjoint adjoint) final;
  SiteTermData invertible_blocks(Parity sites, Adjoint adjoint) final;
  double log_det(Parity sites) final;

 protected:
  /// T without the shift and the twist.
  virtual SiteTermData hermitian_part() = 0;

  Field links_;
  DiracParameters p_;

 private:
  struct Inverted {
    std::uint64_t version = 0;
    double log_det = 0;
    std::optional<Field> stored;
  };

  const Inverted& inverted(int parity);
  /// On one parity, where T is a multiple of 1 on each slice and chirality.
  [[nodiscard]] double log_det_without_clover(const SiteTermData& term) const;

  Precision precision_;
  double shift_;
  std::array<Inverted, 2> inverted_;
};

}  // namespace trefoil::detail
