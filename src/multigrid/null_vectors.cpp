#include "multigrid/null_vectors.hpp"

#include "field/vectors.hpp"

namespace trefoil::detail {
namespace {

/// Gram-Schmidt over the whole lattice, or inverse iteration would turn all members into the lowest mode.
void orthonormalise_members(Field& batch) {
  std::vector<Field> members;
  members.reserve(batch_of(batch));
  for (int j = 0; j < batch_of(batch); ++j) {
    Field& v = members.emplace_back(members_of(batch, j));
    for (int pass = 0; pass < 2; ++pass) {
      for (int first = 0; first < j; first += max_partners) {
        Span earlier;
        for (int i = first; i < std::min(j, first + max_partners); ++i) earlier.push_back(&members[i]);
        PerMember factors = inner_products(earlier, v);
        for (Scalar& factor : factors[0]) factor = -factor;
        earlier.push_back(&v);
        factors[0].emplace_back(1);
        superpose(v, earlier, factors);
      }
    }
    const double norm = std::sqrt(squared_norm(v));
    combine(v, {{norm > 1e-30 ? 1 / norm : 0, v}});
  }
}

void relax(const Stage& stage, Field& batch) {
  constexpr int rounds = 2;
  for_groups(batch_of(batch), [&](int first, int count) {
    Field group = members_of(batch, first, count);
    stage.relax(group, rounds);
    stage.d.complete(group);
  });
}

}  // namespace

NullVectors::NullVectors(Hierarchy& hierarchy, const MultigridOptions& options)
    : hierarchy_(hierarchy),
      product_(options.product),
      restricted_(hierarchy.coarse_vectors(0, colours_of(hierarchy.basis(0).v), Lifetime::own)) {}

std::shared_ptr<DiracFamily> NullVectors::narrow() const {
  return Hierarchy::in_cycle_precision(DiracFamily({hierarchy_.reference}));
}

Field NullVectors::spinors() const {
  const Format format{Item::spinor, narrow()->precision()};
  return Field(make_storage(restricted_.lattice(), {format, batch_of(restricted_)}, Lifetime::scratch));
}

void NullVectors::build(int l, const Field& v, Field& restricted) {
  orthonormalise(hierarchy_.basis(l), v, product_);
  hierarchy_.coarsen(l);
  restrict_field(restricted, hierarchy_.basis(l), v);
  orthonormalise_members(restricted);
  if (l + 1 == hierarchy_.depth()) return;

  // The next level takes over the vectors of this one, and draws any more that it has.
  const int count = colours_of(hierarchy_.basis(l + 1).v);
  const int kept = std::min(count, batch_of(restricted));
  const Field next = hierarchy_.coarse_vectors(l, count);
  Field inherited = members_of(next, 0, kept);
  copy(inherited, members_of(restricted, 0, kept));
  if (count > kept) {
    Field extra = members_of(next, kept, count - kept);
    draw_vectors(extra, l);
    relax(hierarchy_.coarse_stage(l), extra);
  }
  Field coarser = hierarchy_.coarse_vectors(l + 1, count);
  build(l + 1, next, coarser);
}

void NullVectors::adopt(const Field& v) { build(0, v, restricted_); }

void NullVectors::draw(std::uint64_t seed) {
  Field v = spinors();
  const auto m = narrow();
  const Stage stage = hierarchy_.fine_stage(*m, Adjoint::no);
  Field half = part_of(v, stage.d.domain());
  draw_vectors(half, seed ^ 0x6d756c7469677269);  // apart from the seeds of users' sources
  relax(stage, v);
  adopt(v);
}

void NullVectors::improve() {
  const Field v = spinors();
  const auto m = narrow();
  const Stage stage = hierarchy_.fine_stage(*m, Adjoint::no);
  for_groups(batch_of(v), [&](int first, int count) {
    Field group = members_of(v, first, count);
    Field half = part_of(group, stage.d.domain());
    Field old = scratch_like(half);
    prolong_field(old, hierarchy_.basis(0), members_of(restricted_, first, count));
    Smoother smoother(stage.smoothing_steps);
    stage.cycle(half, old, nullptr, smoother, stage.d);
    stage.d.complete(group);
  });
  adopt(v);
}

void NullVectors::get(Field& v) const { prolong_field(v, hierarchy_.basis(0), restricted_); }

}  // namespace trefoil::detail
