#include "trefoil/multigrid/coarse_field.hpp"

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "multigrid/checks.hpp"
#include "multigrid/vectors.hpp"

namespace trefoil {

using namespace detail;

namespace {

Matrices zeros(const GridPtr& grid, const MatrixShape& shape, Lifetime lifetime) {
  Matrices x(grid, shape, "coarse field", lifetime);
  set_zero(x);
  return x;
}

MatrixShape checked_shape(const Grid& grid, const CoarseFieldOptions& options, Precision precision) {
  agree(grid.lattice.communicator(), [&] {
    require_colours(options.colours);
    if (options.batch < 1 || options.batch > max_batch) {
      fail("a batch has 1 to {} members, not {}", max_batch, options.batch);
    }
  });
  return vector_shape(options.colours, options.batch, precision);
}

/// On the sites of `to`.
void assign(Matrices to, const Matrices& from) { add_up(to, {&from}, {1}); }

}  // namespace

CoarseLattice::CoarseLattice(const Lattice& fine, const Coordinates& block)
    : blocking_(std::make_shared<Blocking>(std::make_shared<Grid>(fine, Coordinates{1, 1, 1, 1}), block)) {}

CoarseLattice::CoarseLattice(const CoarseLattice& fine, const Coordinates& block)
    : blocking_(std::make_shared<Blocking>(fine.blocking().coarse, block)) {}

const Coordinates& CoarseLattice::extents() const { return blocking_->coarse->extents; }
const Coordinates& CoarseLattice::local_extents() const { return blocking_->coarse->local; }
const Coordinates& CoarseLattice::origin() const { return blocking_->coarse->origin; }
bool CoarseLattice::is_checkerboard() const { return blocking_->coarse->is_checkerboard(); }

template <FieldReal Real>
CoarseField<Real>::CoarseField(const Matrices& data) : data_(std::make_unique<Matrices>(data)) {}

template <FieldReal Real>
CoarseField<Real>::CoarseField(const CoarseLattice& lattice, const CoarseFieldOptions& options)
    : CoarseField(zeros(lattice.blocking().coarse,
                        checked_shape(*lattice.blocking().coarse, options, precision_of<Real>), Lifetime::own)) {}

template <FieldReal Real>
CoarseField<Real>::CoarseField(const CoarseField& other)
    : CoarseField(part_of(zeros(other.data().grid, other.data(), Lifetime::own), other.parity())) {
  assign(data(), other.data());
}

template <FieldReal Real>
CoarseField<Real>& CoarseField<Real>::operator=(const CoarseField& other) {
  if (this == &other) return *this;
  if (!data_) data_ = CoarseField(other).data_;
  require_alike("assignment", data(), other.data());
  assign(data(), other.data());
  return *this;
}

template <FieldReal Real>
CoarseField<Real>::CoarseField(CoarseField&& other) noexcept = default;

template <FieldReal Real>
CoarseField<Real>::~CoarseField() = default;

template <FieldReal Real>
int CoarseField<Real>::colours() const {
  return data_->colours;
}

template <FieldReal Real>
int CoarseField<Real>::batch() const {
  return data_->parts;
}

template <FieldReal Real>
Parity CoarseField<Real>::parity() const {
  return data_->parity;
}

template <FieldReal Real>
CoarseField<Real> CoarseField<Real>::part(Parity parity) const {
  if (data_->parity != Parity::both && data_->parity != parity) fail("part: the field lacks those sites");
  return CoarseField(part_of(data(), parity));
}

template <FieldReal Real>
CoarseField<Real> CoarseField<Real>::member(int i) const {
  if (i < 0 || i >= batch()) fail("member: there is no member {} in a batch of {}", i, batch());
  return CoarseField(members_of(data(), i, 1));
}

template <FieldReal Real>
void CoarseField<Real>::upload(std::span<const std::complex<double>> values) {
  const Matrices whole = scratch_on(data(), Parity::both);
  detail::upload(whole, values);
  assign(data(), whole);
}

template <FieldReal Real>
std::vector<std::complex<double>> CoarseField<Real>::download() const {
  const Matrices whole = zeros(data().grid, data(), Lifetime::scratch);
  assign(part_of(whole, parity()), data());
  return detail::download(whole);
}

template <FieldReal Real>
void axpby(CoarseField<Real>& y, std::complex<double> a, const CoarseField<Real>& x, std::complex<double> b) {
  require_alike("axpby", x.data(), y.data());
  Matrices result = y.data();
  add_up(result, {&x.data(), &result}, {a, b});
}

template <FieldReal Real>
std::complex<double> inner_product(const CoarseField<Real>& x, const CoarseField<Real>& y) {
  require_alike("inner_product", x.data(), y.data());
  Scalar sum = 0;
  for (const std::vector<Scalar>& g : gram<Matrices>({&x.data(), &y.data()})) sum += g[1];
  return sum;
}

template <FieldReal Real>
void draw_gaussian(CoarseField<Real>& x, std::uint64_t seed) {
  const Matrices whole = scratch_on(x.data(), Parity::both);
  draw_vectors(whole, seed);
  assign(x.data(), whole);
}

#define TREFOIL_INSTANTIATE(Real)                                                    \
  template class CoarseField<Real>;                                                  \
  template void axpby(CoarseField<Real>&, Scalar, const CoarseField<Real>&, Scalar); \
  template Scalar inner_product(const CoarseField<Real>&, const CoarseField<Real>&); \
  template void draw_gaussian(CoarseField<Real>&, std::uint64_t);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
