// What public functions require of their fields. `user` names the function in the message.
#pragma once

#include <limits>

#include "field/storage.hpp"

namespace trefoil::detail {

/// "gauge field", "spinor field" and so on.
const char* kind_name(Item item);
inline const char* kind_name(const Field& field) { return kind_name(field.data().format.item); }

/// Whether they share any memory on a parity.
bool overlap(const Field& a, const Field& b);
/// Whether they also share their versions, which two fields over one View do not.
inline bool share_storage(const Field& a, const Field& b) { return a.data().half == b.data().half; }

void require_same_lattice(std::string_view user, const Field& a, const Field& b);
/// Both have the same sites and batch size and, if they are coarse, the same colours.
void require_same_sites(std::string_view user, const Field& a, const Field& b);
/// Input and output are on the lattice of the links, have one batch size, and do not share storage.
void require_stencil_fields(std::string_view user, const Field& out, const Field& links, const Field& in);
void require_parity(std::string_view user, std::string_view name, const Field& field, Parity parity);
void require_all_sites(std::string_view user, const Field& field);

inline constexpr int max_colours = 128;
void require_colours(int colours);
/// The coarse field is on these sites, and has this many colours.
void require_on(std::string_view user, const Field& x, const Grid& grid, int colours);

inline double largest_value(Precision precision) {
  if (precision == Precision::fixed16) return 1e36;  // see short_scale
  return precision == Precision::f64 ? std::numeric_limits<double>::max() : double{std::numeric_limits<float>::max()};
}

inline constexpr const char* not_in_algebra =
    "the matrix is not traceless and anti-Hermitian (multiply a Hermitian momentum by i)";

/// How far from SU(3) links may be to be compressed.
inline double su3_limit(Precision precision) {
  return precision == Precision::f64 ? 1e-12 : precision == Precision::f32 ? 1e-5 : 1e-3;
}

/// Refuses links that are too far from SU(3) for `format` to hold them.
void require_compressible(Format format, double distance);

}  // namespace trefoil::detail
