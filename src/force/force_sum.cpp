#include "force/force_sum.hpp"

#include <algorithm>
#include <bit>

#include "exec/region.hpp"

namespace trefoil::detail {

PairTable::PairTable(const Lattice& lattice, const std::vector<Pair>& pairs) : size_(static_cast<int>(pairs.size())) {
  if (pairs.empty()) return;
  Device& device = device_of(lattice);
  buffer_ = device.borrow<Pair>("table of vector pairs", std::bit_ceil(std::max<std::size_t>(pairs.size(), 128)));
  device.copy(buffer_.get(), pairs.data(), pairs.size() * sizeof(Pair), Route::to_device);
  device.fence();
}

SigmaTrace sigma_trace(Dirac& m, double coefficient, Parity parity) {
  if (coefficient == 0 || m.parameters.csw == 0) return {};  // without a clover term, T^-1 has no spin structure
  return {m.site_term(parity).invertible_blocks(parity, Adjoint::no),
          {holds(parity, 0) ? coefficient : 0, holds(parity, 1) ? coefficient : 0}};
}

void ForceSum::add(double coefficient, Dirac& m, const Field* y, const Field& x) {
  const Region region("force::prepare_vectors");
  const Schur::WholePair& pair = vectors_.emplace_back(m.schur().on_all_sites(y, x));
  const double weight = m.weight();
  for (int i = 0; i < batch_of(x); ++i) {
    const auto member = [&](const Schur::Halves& whole) {
      return Halves{halves(Field(whole[0]), i).even, halves(Field(whole[1]), i).odd};
    };
    hop_.push_back({-m.parameters.kappa * coefficient, member(pair.y), member(pair.x)});
    if (weight != 0) sigma_.push_back({weight * coefficient, member(pair.y), member(pair.x_at_site_term)});
  }
}

void ForceSum::add_log_det(Dirac& m, const LogDetTerm& term) {
  const double coefficient = -2 * m.weight() * term.coefficient;
  if (coefficient == 0) return;
  for (const Parity sites : m.uniform_parts(term.parity)) traces_.push_back(sigma_trace(m, coefficient, sites));
}

void ForceSum::apply(Field& p, Update update) const {
  const Region region("force::update_momentum");
  const Field& u = links_;
  const PairTable sigma(u.lattice(), sigma_);
  const PairTable hop(u.lattice(), hop_);
  const PairTable none(u.lattice(), {});
  if (sigma_.empty() && traces_.empty()) return launch_link_force(p, update, {u, {}, 1, hop, theta_});

  const Shape shape{{Item::tensor, stored_precision(p)}, 6, Parity::both, thinnest_halo(u)};
  Field w(make_storage(u.lattice(), shape, Lifetime::scratch));
  const bool many = hop.size() > 2 && sigma.size() == hop.size();
  auto trace = traces_.begin();
  if (many) {
    launch_pair_force(p, update, {u, {}, 1, hop, theta_}, w, sigma);
  } else {
    launch_site_force(w, Update::overwrite, trace != traces_.end() ? *trace++ : SigmaTrace{}, sigma);
  }
  for (; trace != traces_.end(); ++trace) {
    Field part = part_of(w, trace->sites());
    launch_site_force(part, Update::add, *trace, none);
  }
  launch_link_force(p, many ? Update::add : update, {u, reading(w, 1, "the force"), 1, many ? none : hop, theta_});
}

}  // namespace trefoil::detail
