// What the solver does with a batch of vectors, for spinors (a Field) and coarse vectors (Matrices) alike.
#pragma once

#include <vector>

#include "field/blas.hpp"
#include "multigrid/matrices.hpp"

namespace trefoil::detail {

inline int batch_of(const Field& x) { return x.data().parts; }
inline int batch_of(const Matrices& x) { return x.parts; }
inline Parity parity_of(const Field& x) { return x.parity(); }
inline Parity parity_of(const Matrices& x) { return x.parity; }

inline Field part_of(const Field& x, Parity parity) { return Field(restricted(x.data(), parity)); }
inline Field members_of(const Field& x, int first, int count) { return Field(member_of(x.data(), first, count)); }

/// An uninitialised temporary of the shape of `like`.
inline Field scratch_on(const Field& like, Parity parity) {
  return Field(make_storage(like.lattice(), {like.data().format, batch_of(like), parity}, Lifetime::scratch));
}
inline Matrices scratch_on(const Matrices& like, Parity parity) {
  return part_of(Matrices(like.grid, like, "coarse vectors", Lifetime::scratch), parity);
}

/// How many members of a batch are worked on at once.
inline constexpr int group_size = 12;

/// Calls `work(first, count)` for each group of a batch.
template <class Work>
void for_groups(int batch, const Work& work) {
  for (int first = 0; first < batch; first += group_size) work(first, std::min(group_size, batch - first));
}

/// Up to `max_span` vectors of one shape and precision. Spinors have one parity, and are single or 16-bit.
template <class Vector>
using Span = std::vector<const Vector*>;
inline constexpr int max_span = 17;
/// A Gram matrix of spinors has less room.
inline constexpr int max_spinor_span = 9;

/// Some numbers for each member of a batch.
using PerMember = std::vector<std::vector<Scalar>>;

/// v_i^dagger v_j at [member][i * size + j], in one pass and one reduction for each group.
template <class Vector>
PerMember gram(const Span<Vector>& v);

/// y = sum_k factors[member][k] v_k, on the sites of y, which may be among the v.
template <class Vector>
void superpose(Vector& y, const Span<Vector>& v, const PerMember& factors);

/// The same with the same factors for all members.
template <class Vector>
void add_up(Vector& y, const Span<Vector>& v, const std::vector<Scalar>& factors) {
  superpose(y, v, PerMember(batch_of(y), factors));
}

/// Gaussian, and the same on every rank grid.
void draw_vectors(const Matrices& x, std::uint64_t seed);

/// The largest real or imaginary part of each member in size; infinite if any is a NaN.
std::vector<double> largest_entries(const Field& x);
std::vector<double> largest_entries(const Matrices& x);

}  // namespace trefoil::detail
