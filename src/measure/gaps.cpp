// The determinant is that of the site term on one parity, times that of the Schur operator on the other. For either
// factor A, det(A + s) is positive once s exceeds the norm of A, and it keeps its sign while A + s is not singular.
// The least singular value, or gap, moves no faster than s. So it stays above zero between two values of s, if the two
// gaps add to more than the step. That needs no eigenvectors, and so little precision.
#include "measure/gaps.hpp"

#include <cmath>

#include "dirac/dirac.hpp"
#include "measure/shifted.hpp"
#include "solver/spectrum.hpp"

namespace trefoil::detail {
namespace {

class SiteTermOf final : public Operator {
 public:
  explicit SiteTermOf(Dirac& m) : m_(m) {}

  [[nodiscard]] Precision precision() const override { return m_.precision(); }
  void apply(Field& out, const Field& in, Adjoint adjoint) override { m_.apply_site_term(out, in, adjoint); }

 private:
  Dirac& m_;
};

bool keeps_a_gap(const OperatorPtr& a, const Field& like, int max_iterations) {
  double norm = 0;
  // A lower bound, which allows for the error of the estimate. It is 0 if there is none.
  const auto gap_at = [&](double shift) {
    Shifted shifted(a, shift);
    const auto ends = spectrum_ends(shifted, like, max_iterations);
    if (ends && shift == 0) norm = std::sqrt(1.5 * (*ends)[1]);
    return ends ? std::sqrt(std::max((*ends)[0], 0.0) / 2) : 0;
  };
  double gap = gap_at(0);
  if (!(gap > 1e-5 * norm)) return false;
  // Away from a crossing, the gap grows about as fast as s does. Once it falls, there may be one ahead.
  for (double shift = 0, step = 2.2 * gap; shift + gap < norm;) {
    const double next = gap_at(shift + step);
    if (!(next > gap)) return false;
    if (gap + next > step) {
      shift += step;
      gap = next;
      step = 2.2 * gap;
    } else {
      step = 2 * gap;
    }
  }
  return true;
}

}  // namespace

bool gaps_show_positive_determinant(const CloverDirac<double>& m) {
  DiracParameters parameters = m.parameters();
  parameters.even_odd = EvenOdd::asymmetric;
  parameters.parity = Parity::even;
  const auto schur = std::make_shared<Dirac>(m.state().source, Precision::f64, parameters);
  const auto vector_on = [&](Parity parity) {
    return SpinorField<double>(m.links().lattice(), {.parity = parity, .flavours = parameters.flavours()});
  };
  return keeps_a_gap(std::make_shared<SiteTermOf>(*schur), vector_on(Parity::odd), 200) &&
         keeps_a_gap(schur, vector_on(Parity::even), 50000);
}

}  // namespace trefoil::detail
