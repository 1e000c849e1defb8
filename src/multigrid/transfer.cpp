#include "trefoil/multigrid/transfer.hpp"

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "multigrid/basis.hpp"
#include "multigrid/checks.hpp"
#include "multigrid/stencil.hpp"
#include "multigrid/vectors.hpp"

namespace trefoil {

using namespace detail;

namespace {

int colours_of(const Field&) { return 0; }
int colours_of(const Matrices& x) { return x.colours; }

void require_fine(std::string_view user, const Field& x, const Grid& grid, int colours) {
  if (x.lattice() != grid.lattice) fail("{}: the arguments come from different lattices", user);
  if (colours != 0 || product(grid.cell) != 1) fail("{}: the fine level holds coarse fields, not spinors", user);
}

void require_fine(std::string_view user, const Matrices& x, const Grid& grid, int colours) {
  if (colours == 0) fail("{}: the fine level holds spinors, not coarse fields", user);
  require_on(user, x, grid, colours);
}

template <class Vector>
std::shared_ptr<const Basis> make_basis(const Blocking& blocking, const Vector& vectors, Precision precision,
                                        TileProduct product) {
  const int colours = colours_of(vectors);
  agree(blocking.fine->lattice.communicator(), [&] {
    require_product(product);
    require_fine("Transfer", vectors, *blocking.fine, colours);
    require_all_sites("Transfer", parity_of(vectors));
    const auto& extent = blocking.blocks.extent;
    require_vectors(batch_of(vectors), colours == 0 ? spinor_rows : colours,
                    {extent[0], extent[1], extent[2], extent[3]});
  });
  auto p = std::make_shared<Basis>(blocking, colours, batch_of(vectors), precision);
  orthonormalise(*p, vectors, product);
  return p;
}

template <class Vector>
void require_levels(std::string_view user, const Basis& p, const Vector& fine, const Matrices& coarse) {
  require_fine(user, fine, *p.fine, p.fine_colours);
  require_on(user, coarse, *p.coarse, p.v.colours);
  require_all_sites(user, coarse.parity);
  if (batch_of(fine) != coarse.parts) fail("{}: the batch sizes {} and {} differ", user, batch_of(fine), coarse.parts);
}

}  // namespace

template <FieldStorage Stored>
Transfer<Stored>::Transfer(const CoarseLattice& coarse, const SpinorField<Real>& vectors, TileProduct product)
    : basis_(make_basis<Field>(coarse.blocking(), vectors, precision_of<Stored>, product)) {}

template <FieldStorage Stored>
Transfer<Stored>::Transfer(const CoarseLattice& coarse, const CoarseField<Real>& vectors, TileProduct product)
    : basis_(make_basis(coarse.blocking(), vectors.data(), precision_of<Stored>, product)) {}

template <FieldStorage Stored>
int Transfer<Stored>::colours() const {
  return basis_->v.colours;
}

template <FieldStorage Stored>
void Transfer<Stored>::to_coarse(CoarseField<Real>& coarse, const SpinorField<Real>& fine) const {
  require_levels<Field>("to_coarse", basis(), fine, coarse.data());
  restrict_field<Field>(coarse.data(), basis(), fine);
}

template <FieldStorage Stored>
void Transfer<Stored>::to_coarse(CoarseField<Real>& coarse, const CoarseField<Real>& fine) const {
  require_levels("to_coarse", basis(), fine.data(), coarse.data());
  restrict_field(coarse.data(), basis(), fine.data());
}

template <FieldStorage Stored>
void Transfer<Stored>::to_fine(SpinorField<Real>& fine, const CoarseField<Real>& coarse) const {
  require_levels<Field>("to_fine", basis(), fine, coarse.data());
  prolong_field<Field>(fine, basis(), coarse.data());
}

template <FieldStorage Stored>
void Transfer<Stored>::to_fine(CoarseField<Real>& fine, const CoarseField<Real>& coarse) const {
  require_levels("to_fine", basis(), fine.data(), coarse.data());
  Matrices result = fine.data();
  prolong_field(result, basis(), coarse.data());
}

template class Transfer<double>;
template class Transfer<float>;
template class Transfer<Fixed16>;

}  // namespace trefoil
