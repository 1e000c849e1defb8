// GMRES for an operator D near 1, on a batch, with one reduction for all its steps.
#pragma once

#include <functional>

#include "field/storage.hpp"
#include "field/vectors.hpp"

namespace trefoil::detail {

/// out = addend + factor (1 - D) in. The addend may be null, or `out`.
using Complement = std::function<void(Field& out, const Field& in, double factor, const Field* addend)>;

/// The e with the least |r - D e| in the Krylov space of r.
///
/// Its basis is v_0 = r and v_k = (1 - D)^(k - 1) D r. The spectrum of 1 - D fills a disc, where such powers are a
/// stable basis, so all products can wait for one reduction at the end.
class GmresCycle {
 public:
  static constexpr int max_steps = max_span - 1;  ///< in single precision, further powers add too little that is new

  /// It refers to r.
  GmresCycle(const Complement& complement, const Field& r, int steps);

  /// |r|^2 for each member.
  [[nodiscard]] const std::vector<double>& start2() const { return start2_; }
  /// |r - D e|^2 likewise.
  [[nodiscard]] const std::vector<double>& left2() const { return left2_; }

  /// y = start + solution e + residual (r - D e). `start` may be null, and y may be `start` or r.
  void sum(Field& y, const Field* start, double solution, double residual) const;
  /// What that adds for one member, as the factors of r, (1 - D) r, (1 - D)^2 r, ...
  [[nodiscard]] std::vector<Scalar> in_powers(int member, double solution, double residual) const;

 private:
  std::vector<Field> powers_;
  Span v_;
  PerMember c_;  ///< D e = sum c_k v_k, where c_0 is 0
  std::vector<double> start2_;
  std::vector<double> left2_;
};

/// Whether each member's |r|^2 has fallen to a relative tolerance, or is a NaN.
bool reaches(double tolerance, const std::vector<double>& r2, const std::vector<double>& b2);

/// x = D^-1 b to a relative tolerance, or as far as 16 restarts get.
void gmres(Field& x, const Complement& complement, const Field& b, double tolerance);

}  // namespace trefoil::detail
