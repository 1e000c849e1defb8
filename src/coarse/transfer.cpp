#include "trefoil/coarse/transfer.hpp"

#include "coarse/basis.hpp"
#include "core/collective.hpp"
#include "core/fail.hpp"
#include "dense/dense.hpp"
#include "field/checks.hpp"

namespace trefoil {

using namespace detail;

void detail::require_vectors(int vectors, int entries, const Coordinates& block) {
  require_colours(vectors);
  if (vectors <= entries * product(block)) return;
  fail("{} vectors are too many: the block {} has room for {}", vectors, to_text(block), entries * product(block));
}

namespace {

void require_fine(std::string_view user, const Field& x, const Grid& grid, int colours) {
  if (flavours_of(x) != 1) fail("{}: it takes spinors of one flavour, not a doublet", user);
  if (x.data().grid) {
    if (colours == 0) fail("{}: the fine level holds spinors, not coarse fields", user);
    return require_on(user, x, grid, colours);
  }
  if (x.lattice() != grid.lattice) fail("{}: the arguments come from different lattices", user);
  if (colours != 0 || product(grid.cell) != 1) fail("{}: the fine level holds coarse fields, not spinors", user);
}

std::shared_ptr<const Basis> make_basis(const Blocking& blocking, const Field& vectors, Precision precision,
                                        TileProduct product) {
  const int colours = colours_of(vectors);
  agree(blocking.fine->lattice.communicator(), [&] {
    require_product(product);
    require_fine("Transfer", vectors, *blocking.fine, colours);
    require_all_sites("Transfer", vectors);
    const auto& extent = blocking.blocks.extent;
    require_vectors(batch_of(vectors), colours == 0 ? spinor_rows : colours,
                    {extent[0], extent[1], extent[2], extent[3]});
  });
  auto p = std::make_shared<Basis>(blocking, colours, batch_of(vectors), precision);
  orthonormalise(*p, vectors, product);
  return p;
}

void require_levels(std::string_view user, const Basis& p, const Field& fine, const Field& coarse) {
  require_fine(user, fine, *p.fine, p.fine_colours);
  require_on(user, coarse, *p.coarse, colours_of(p.v));
  require_all_sites(user, coarse);
  if (batch_of(fine) != batch_of(coarse))
    fail("{}: the batch sizes {} and {} differ", user, batch_of(fine), batch_of(coarse));
}

}  // namespace

template <FieldStorage Stored>
Transfer<Stored>::Transfer(const CoarseLattice& coarse, const SpinorField<Real>& vectors, TileProduct product)
    : basis_(make_basis(coarse.blocking(), vectors, precision_of<Stored>, product)) {}

template <FieldStorage Stored>
Transfer<Stored>::Transfer(const CoarseLattice& coarse, const CoarseField<Real>& vectors, TileProduct product)
    : basis_(make_basis(coarse.blocking(), vectors, precision_of<Stored>, product)) {}

template <FieldStorage Stored>
int Transfer<Stored>::colours() const {
  return colours_of(basis_->v);
}

template <FieldStorage Stored>
void Transfer<Stored>::to_coarse(CoarseField<Real>& coarse, const SpinorField<Real>& fine) const {
  require_levels("to_coarse", basis(), fine, coarse);
  restrict_field(coarse, basis(), fine);
}

template <FieldStorage Stored>
void Transfer<Stored>::to_coarse(CoarseField<Real>& coarse, const CoarseField<Real>& fine) const {
  require_levels("to_coarse", basis(), fine, coarse);
  restrict_field(coarse, basis(), fine);
}

template <FieldStorage Stored>
void Transfer<Stored>::to_fine(SpinorField<Real>& fine, const CoarseField<Real>& coarse) const {
  require_levels("to_fine", basis(), fine, coarse);
  prolong_field(fine, basis(), coarse);
}

template <FieldStorage Stored>
void Transfer<Stored>::to_fine(CoarseField<Real>& fine, const CoarseField<Real>& coarse) const {
  require_levels("to_fine", basis(), fine, coarse);
  prolong_field(fine, basis(), coarse);
}

template class Transfer<double>;
template class Transfer<float>;
template class Transfer<Fixed16>;

}  // namespace trefoil
