#pragma once

#include "dirac/dirac.hpp"
#include "force/kernels.hpp"
#include "trefoil/force/pieces.hpp"

namespace trefoil::detail {

/// Collects terms of operators that share their links, boundary phases and anisotropy, and takes the force of their sum
/// in one pass. It shares the vectors that it is given. They, the links and the operators must stay as they are until
/// then.
class ForceSum {
 public:
  explicit ForceSum(Dirac& m) : links_(share(m.links())), theta_(m.theta()), first_(m.parameters) {}

  /// Whether operators with these parameters may share a sum.
  static bool may_share(const DiracParameters& a, const DiracParameters& b) {
    return a.theta == b.theta && a.space_hop == b.space_hop && plane_weights(a) == plane_weights(b);
  }

  /// coefficient Re y^dagger M x, with x and y on the domain of M.
  void add_bilinear(double coefficient, Dirac& m, const Field& y, const Field& x) { add(coefficient, m, &y, x); }

  /// coefficient b^dagger (M^dagger M + shift)^-1 b with a fixed b, from its solution x. That is -2 times the above
  /// with y = M x, which comes at the price of one hop.
  void add_pseudofermion(double coefficient, Dirac& m, const Field& x) { add(-2 * coefficient, m, nullptr, x); }

  void add_log_det(Dirac& m, const LogDetTerm& term);

  void apply(Field& p, Update update) const;

  /// A sum that has this many pairs of vectors gains little from more, which would take more memory.
  static constexpr int enough_pairs = 6;
  [[nodiscard]] bool is_full() const { return std::ssize(hop_) >= enough_pairs; }

 private:
  /// The terms of an exponential T, which has a kernel of its own.
  struct Exponential {
    SiteDerivative t;
    SigmaTrace trace;
    std::vector<Pair> pairs;
  };

  void add(double coefficient, Dirac& m, const Field* y, const Field& x);
  /// Where the pairs of this site term go.
  std::vector<Pair>& sigma_pairs(const SiteDerivative& t);

  Field links_;
  Theta theta_;
  DiracParameters first_;
  std::vector<Exponential> exponentials_;
  std::vector<SigmaTrace> traces_;
  std::vector<Pair> sigma_;
  std::vector<Pair> hop_;
  std::vector<Schur::WholePair> vectors_;
};

/// The part of det M^dagger M that a Schur form leaves out.
inline LogDetTerm eliminated_determinant(Dirac& m, double coefficient) {
  const std::optional<Parity> sites = m.schur().inverted_sites();
  return sites ? LogDetTerm{coefficient, *sites} : LogDetTerm{};
}

/// The sigma traces of the factors of T on the given sites. Without a clover term, T^-1 has no spin structure, and
/// none.
std::vector<SigmaTrace> sigma_traces(Dirac& m, double coefficient, Parity parity);

}  // namespace trefoil::detail
