#include "algebra/random.hpp"
#include "field/vectors.hpp"
#include "hmc/rational_term.hpp"

namespace trefoil::detail {
namespace {

/// Its r is a product of factors (X + zero) / (X + pole), and is exactly what the chain samples.
class FixedRationalTerm : public RationalTerm {
 public:
  FixedRationalTerm(std::string name, const SmearedLinks& links, const TermOperator& m, const RationalSplit& split,
                    const ShiftRatio& shifts, const RationalPiece& piece)
      : RationalTerm(std::move(name), links, m, piece, !shifts.heavy), range_(*split.range) {
    std::vector<RationalFactor> factors = zolotarev_factors(*split.degree, range_);
    std::erase_if(factors, [&](const RationalFactor& f) {
      return f.pole <= shifts.light || f.pole > shifts.heavy.value_or(INFINITY);
    });
    action_ = force_ = product_of(factors);
    heatbath_ = inverse_as_squares(factors);
  }

  // The two Gaussian fields are independent, so phi has the covariance a^2 + b X b.
  void refresh(std::uint64_t seed) override {
    const Call call(phi_.lattice());
    start_trajectory();
    rough_ = range_;
    auto eta = temporary();
    draw_vectors(eta, RandomStream(seed, Purpose::pseudofermion, 1, 0).bits());
    m_.front.apply(phi_, eta, Adjoint::yes);
    draw_vectors(eta, seed);
    const auto second = apply(heatbath_.b, phi_);
    combine(phi_, {{1, apply(heatbath_.a, eta)}, {1, second}});
  }

 private:
  SpectralRange range_;
  SumOfSquares heatbath_;
};

}  // namespace

TermPtr fixed_rational_term(std::string name, const SmearedLinks& links, const TermOperator& m,
                            const RationalSplit& split, const ShiftRatio& shifts, const RationalPiece& piece) {
  return std::make_shared<FixedRationalTerm>(std::move(name), links, m, split, shifts, piece);
}

}  // namespace trefoil::detail
