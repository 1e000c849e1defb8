// What the public functions of multigrid require of their arguments. `user` names the function in the message.
#pragma once

#include <string_view>

#include "multigrid/matrices.hpp"

namespace trefoil::detail {

void require_colours(int colours);

/// Refuses more vectors than a block has room for, with `entries` to a site and chirality.
void require_vectors(int vectors, int entries, const Coordinates& block);

/// The matrices are on these sites, and have this many colours.
void require_on(std::string_view user, const Matrices& x, const Grid& grid, int colours);

/// Both have the same grid, parity, colours and batch size.
void require_alike(std::string_view user, const Matrices& a, const Matrices& b);

void require_all_sites(std::string_view user, Parity parity);

/// Whether two batches share any memory.
bool overlap(const Matrices& a, const Matrices& b);

}  // namespace trefoil::detail
