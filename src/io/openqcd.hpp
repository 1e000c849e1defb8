// The formats of openQCD and DDalphaAMG, which share their header.
#pragma once

#include <complex>
#include <span>

#include "io/layout.hpp"

namespace trefoil::detail {

/// openQCD's layout and then DDalphaAMG's, or none if the file is neither.
std::vector<Layout> parse_openqcd(InputFile& file);

/// The number, in this rank's block, of link k of the 8 that openQCD stores at an odd site. One that comes from the
/// block below takes the place of this block's own link on its upper face.
std::int64_t openqcd_link(const Lattice& lattice, Coordinates x, int k);

/// Collective. Passes the links in those places to the block below (`by` = -1) or above (+1).
void pass_openqcd_faces(const Lattice& lattice, std::span<std::complex<double>> links, int by);

}  // namespace trefoil::detail
