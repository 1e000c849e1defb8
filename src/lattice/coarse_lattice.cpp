#include "trefoil/lattice/coarse_lattice.hpp"

#include "lattice/grid.hpp"

namespace trefoil {

using namespace detail;

CoarseLattice::CoarseLattice(const Lattice& fine, const Coordinates& block)
    : blocking_(std::make_shared<Blocking>(std::make_shared<Grid>(fine, Coordinates{1, 1, 1, 1}), block)) {}

CoarseLattice::CoarseLattice(const CoarseLattice& fine, const Coordinates& block)
    : blocking_(std::make_shared<Blocking>(fine.blocking().coarse, block)) {}

const Coordinates& CoarseLattice::extents() const { return blocking_->coarse->extents; }
const Coordinates& CoarseLattice::local_extents() const { return blocking_->coarse->local; }
const Coordinates& CoarseLattice::origin() const { return blocking_->coarse->origin; }
bool CoarseLattice::is_checkerboard() const { return blocking_->coarse->is_checkerboard(); }

}  // namespace trefoil
