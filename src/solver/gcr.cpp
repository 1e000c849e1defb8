#include "solver/gcr.hpp"

#include "solver/adaptive.hpp"
#include "solver/krylov.hpp"

namespace trefoil::detail {

Gcr::Gcr(const Field& like, int capacity, Search search, bool for_multigrid)
    : search_(std::move(search)),
      capacity_(capacity),
      for_multigrid_(for_multigrid),
      members_(batch_of(like)),
      old_r2_(batch_of(like)),
      r2_(batch_of(like)) {}

/// Classical Gram-Schmidt of the new w against a group of earlier ones. Returns its products with r.
std::vector<Products> Gcr::orthogonalise(Field& w, int first, const Field& r, const std::vector<int>& active) {
  std::deque<Field> earlier;
  Span group;
  for (int j = first; j < std::min(count_, first + max_partners); ++j)
    group.push_back(&earlier.emplace_back(members_of(w_[j - first_image()], 0, batch_of(w))));
  const PerMember inner = inner_products(group, w);
  PerMember factors(batch_of(w), std::vector<Scalar>(group.size()));
  for (const int i : active) {
    for (int j = 0; j < std::ssize(group); ++j) {
      const double w2 = members_[i][first + j].w2;
      if (w2 != 0) factors[i][j] = -inner[i][j] / w2;
      members_[i].back().overlaps[first + j] = -factors[i][j];
    }
  }
  return add_terms(w, group, factors, r);
}

void Gcr::step(Field& residuals, const Field& old_residuals, const std::vector<int>& active) {
  const auto has_gained_much = [&](int i) { return r2_[i] <= 0.3 * old_r2_[i]; };
  if (for_multigrid_ && w_.size() > 1 && std::ranges::all_of(active, has_gained_much)) w_.pop_front();
  if (count_ == std::ssize(z_)) z_.push_back(scratch_like(residuals));
  Field image = scratch_like(residuals);
  const int size = for_multigrid_ ? active.back() + 1 : batch_of(residuals);
  Field z = members_of(z_[count_], 0, size);
  Field w = members_of(image, 0, size);
  Field r = members_of(residuals, 0, size);
  const Field old_r = members_of(old_residuals, 0, size);
  search_(z, w, old_r);
  for (const int i : active) members_[i].push_back({std::vector<Scalar>(count_), 0, 0});
  std::vector<Products> sums = count_ == 0 ? member_products(old_r, w) : std::vector<Products>();
  for (int first = first_image(); first < count_; first += max_partners) sums = orthogonalise(w, first, old_r, active);
  w_.push_back(std::move(image));
  ++count_;

  std::ranges::transform(sums, old_r2_.begin(), &Products::x2);
  r2_ = old_r2_;
  PerMember factors(size, {1, 0});
  bool foretold = true;
  for (const int i : active) {
    if (old_r2_[i] == 0) continue;
    Direction& direction = members_[i].back();
    direction.w2 = sums[i].y2;
    direction.step = std::conj(sums[i].inner) / sums[i].y2;
    factors[i][1] = -direction.step;
    r2_[i] -= std::norm(direction.step) * direction.w2;
    foretold = foretold && r2_[i] > 1e-4 * old_r2_[i];  // a larger fall is lost in the rounding of the sums
  }
  superpose(r, {&old_r, &w}, factors);
  if (!foretold) std::ranges::copy(squared_norms(r), r2_.begin());
}

// The z_k were not orthogonalised along with the w_k, so their coefficients come by back substitution.
void Gcr::finish(Field& x, const Field* start) {
  for (int i = 0; i < std::ssize(members_); ++i) {
    std::vector<Direction>& directions = members_[i];
    const auto count = static_cast<int>(directions.size());
    for (int k = count - 1; k >= 0; --k) {
      for (int j = 0; j < k; ++j) directions[j].step -= directions[k].overlaps[j] * directions[k].step;
    }
    Field sum = members_of(x, i);
    const int at_once = z_.empty() || stored_precision(z_[0]) == stored_precision(x) ? max_span : 1;
    for (int first = 0; first < count; first += at_once) {
      std::deque<Field> z;
      Span terms;
      PerMember factors(1);
      if (first > 0 || start != nullptr) {
        terms.push_back(&sum);
        factors[0].emplace_back(1);
      }
      for (int k = first; k < std::min(count, first + at_once); ++k) {
        terms.push_back(&z.emplace_back(in_format(members_of(z_[k], i), x.data().format)));
        factors[0].push_back(directions[k].step);
      }
      superpose(sum, terms, factors);
    }
    directions.clear();
  }
  w_.clear();
  count_ = 0;
}

namespace {

/// Each reliable update is a restart.
class RestartedGcr : public Krylov {
 public:
  RestartedGcr(Iteration& iteration, int restart)
      : it_(iteration),
        gcr_(
            it_.r.all, restart,
            [this](Field& z, Field& w, const Field& r) {
              precondition(z, r);
              it_.m.apply(w, z, it_.system.adjoint());
            },
            dynamic_cast<Adaptive*>(it_.preconditioner) != nullptr) {}

  bool step() override {
    gcr_.step(it_.r.all, it_.r.all, it_.active);
    for (const int i : it_.active) it_.r2[i] = gcr_.r2()[i];
    return gcr_.is_full();
  }

  void flush() override { gcr_.finish(it_.correction.all, &it_.correction.all); }

 private:
  void precondition(Field& z, const Field& r) const {
    if (it_.preconditioner == nullptr) return copy(z, r);
    Field result = stand_in(z, Precision::f32);
    it_.preconditioner->apply(result, in_format(r, result.data().format), it_.system.adjoint());
    copy(z, result);
  }

  Iteration& it_;
  Gcr gcr_;
};

}  // namespace

std::unique_ptr<Krylov> make_gcr(Iteration& iteration, int restart) {
  return std::make_unique<RestartedGcr>(iteration, restart);
}

}  // namespace trefoil::detail
