// Finds the vectors of a hierarchy. After each step that changes them, all its levels are built anew.
#pragma once

#include "multigrid/hierarchy.hpp"

namespace trefoil::detail {

class NullVectors {
 public:
  NullVectors(Hierarchy& hierarchy, const MultigridOptions& options);

  /// Relaxes random vectors.
  void draw(std::uint64_t seed);
  /// Takes a batch on all sites.
  void adopt(const Field& v);
  /// A round of inverse iteration, with one cycle as the inverse.
  void improve();
  /// Writes them to a batch on all sites.
  void get(Field& v) const;

 private:
  [[nodiscard]] std::shared_ptr<DiracFamily> narrow() const;
  [[nodiscard]] Field spinors() const;
  void build(int l, const Field& v, Field& restricted);

  Hierarchy& hierarchy_;
  TileProduct product_;
  /// The vectors lie in the span of P, so P^dagger v is all that is kept. Its members are orthonormal.
  Field restricted_;
};

}  // namespace trefoil::detail
