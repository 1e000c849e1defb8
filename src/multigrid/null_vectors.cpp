#include "multigrid/null_vectors.hpp"

namespace trefoil::detail {
namespace {

/// Gram-Schmidt over the whole lattice, or inverse iteration would turn all members into the lowest mode.
void orthonormalise_members(const Matrices& batch) {
  std::vector<Matrices> members;
  members.reserve(batch.parts);
  for (int j = 0; j < batch.parts; ++j) {
    Matrices& v = members.emplace_back(members_of(batch, j, 1));
    for (int pass = 0; pass < 2; ++pass) {
      for (int first = 0; first < j; first += max_span - 1) {
        Span<Matrices> span{&v};
        for (int i = first; i < std::min(j, first + max_span - 1); ++i) span.push_back(&members[i]);
        const std::vector<Scalar> g = gram(span)[0];
        std::vector<Scalar> factors{1};
        for (std::size_t i = 1; i < span.size(); ++i) factors.push_back(-std::conj(g[i]));
        add_up(v, span, factors);
      }
    }
    const double norm = std::sqrt(gram<Matrices>({&v})[0][0].real());
    add_up(v, {&v}, {norm > 1e-30 ? 1 / norm : 0});
  }
}

template <class Vector>
void relax(const Stage<Vector>& stage, const Vector& batch) {
  constexpr int rounds = 2;
  for_groups(batch_of(batch), [&](int first, int count) {
    Vector group = members_of(batch, first, count);
    stage.relax(group, rounds);
    stage.complete(group);
  });
}

}  // namespace

NullVectors::NullVectors(Hierarchy& hierarchy, const MultigridOptions& options)
    : hierarchy_(hierarchy),
      product_(options.product),
      restricted_(hierarchy.coarse_vectors(0, hierarchy.basis(0).v.colours, Lifetime::own)) {}

Field NullVectors::spinors() const {
  const Format format{Item::spinor, Hierarchy::spinor_precision(hierarchy_.reference)};
  return Field(make_storage(restricted_.grid->lattice, {format, restricted_.parts}, Lifetime::scratch));
}

template <class Vector>
void NullVectors::build(int l, const Vector& v, const Matrices& restricted) {
  orthonormalise(hierarchy_.basis(l), v, product_);
  hierarchy_.coarsen(l);
  restrict_field(restricted, hierarchy_.basis(l), v);
  orthonormalise_members(restricted);
  if (l + 1 == hierarchy_.depth()) return;

  // The next level takes over the vectors of this one, and draws any more that it has.
  const int count = hierarchy_.basis(l + 1).v.colours;
  const Matrices next = hierarchy_.coarse_vectors(l, count);
  Matrices inherited = members_of(next, 0, std::min(count, restricted.parts));
  add_up(inherited, {&restricted}, {1});
  if (count > inherited.parts) {
    const Matrices extra = members_of(next, inherited.parts, count - inherited.parts);
    draw_vectors(extra, l);
    relax(hierarchy_.coarse_stage(l), extra);
  }
  build(l + 1, next, hierarchy_.coarse_vectors(l + 1, count));
}

void NullVectors::adopt(const Field& v) { build(0, v, restricted_); }

void NullVectors::draw(std::uint64_t seed) {
  const Field v = spinors();
  const Stage<Field> stage = hierarchy_.fine_stage(hierarchy_.reference, Adjoint::no);
  Field half = part_of(v, stage.parity);
  draw_spinor(half, seed ^ 0x6d756c7469677269);  // apart from the seeds of users' sources
  relax(stage, v);
  adopt(v);
}

void NullVectors::improve() {
  const Field v = spinors();
  const Stage<Field> stage = hierarchy_.fine_stage(hierarchy_.reference, Adjoint::no);
  for_groups(restricted_.parts, [&](int first, int count) {
    Field group = members_of(v, first, count);
    Field half = part_of(group, stage.parity);
    Field old = scratch_like(half);
    prolong_field(old, hierarchy_.basis(0), members_of(restricted_, first, count));
    stage.cycle(half, old);
    stage.complete(group);
  });
  adopt(v);
}

void NullVectors::get(Field& v) const { prolong_field(v, hierarchy_.basis(0), restricted_); }

}  // namespace trefoil::detail
