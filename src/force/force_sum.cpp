#include "force/force_sum.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "exec/region.hpp"

namespace trefoil::detail {

PairTable::PairTable(const Lattice& lattice, const std::vector<Pair>& pairs) : size_(static_cast<int>(pairs.size())) {
  if (pairs.empty()) return;
  Device& device = device_of(lattice);
  buffer_ = device.borrow<Pair>("table of vector pairs", std::bit_ceil(std::max<std::size_t>(pairs.size(), 128)));
  device.copy(buffer_.get(), pairs.data(), pairs.size() * sizeof(Pair), Route::to_device);
  device.fence();
}

std::vector<SigmaTrace> sigma_traces(Dirac& m, double coefficient, Parity parity) {
  std::vector<SigmaTrace> traces;
  if (coefficient == 0 || clover_weight(m.parameters) == 0) return traces;
  for (const Parity sites : m.uniform_parts(parity)) {
    for (SiteTerm* factor : m.site_term(sites).factors()) {
      traces.push_back({factor->invertible_blocks(sites, Adjoint::no),
                        {holds(sites, 0) ? coefficient : 0, holds(sites, 1) ? coefficient : 0}});
    }
  }
  return traces;
}

std::vector<Pair>& ForceSum::sigma_pairs(const SiteDerivative& t) {
  if (t.exponent.is_null()) return sigma_;
  for (Exponential& known : exponentials_) {
    const auto& [first, last] = known.t.edges.shift.values;
    if (known.t.weight == t.weight && first == t.edges.shift[0] && last == t.edges.shift[1]) return known.pairs;
  }
  return exponentials_.emplace_back(Exponential{t, {}, {}}).pairs;
}

void ForceSum::add(double coefficient, Dirac& m, const Field* y, const Field& x) {
  const Region region("force::prepare_vectors");
  m.require_flavours(x);
  const Schur::WholePair& pair = vectors_.emplace_back(m.schur().on_all_sites(y, x));
  const SiteDerivative t = m.site_derivative();
  const double weight = t.exponent.is_null() ? t.weight : 1;
  for (int i = 0; i < parts_of(x); ++i) {
    const auto part = [&](const Schur::Halves& whole) {
      return Halves{halves(Field(whole[0]), i).even, halves(Field(whole[1]), i).odd};
    };
    hop_.push_back({-m.parameters.kappa * coefficient, part(pair.y), part(pair.x)});
    if (weight != 0) sigma_pairs(t).push_back({weight * coefficient, part(pair.y), part(pair.x_at_site_term)});
  }
}

void ForceSum::add_log_det(Dirac& m, const LogDetTerm& term) {
  const SiteDerivative t = m.site_derivative();
  const bool is_linear = t.exponent.is_null();
  for (const SigmaTrace& trace : sigma_traces(m, -2 * (is_linear ? t.weight : 1) * term.coefficient, term.parity)) {
    if (is_linear) {
      traces_.push_back(trace);
    } else if (trace.term.shift != 0 || trace.term.twist != 0) {  // otherwise det T is a constant
      exponentials_.push_back({t, trace, {}});
    }
  }
}

void ForceSum::apply(Field& p, Update update) const {
  const Region region("force::update_momentum");
  const Field& u = links_;
  const Call call(u.lattice());  // or links that a user can write would be exchanged again, over the faces of the pairs
  const PairTable sigma(u.lattice(), sigma_);
  const PairTable hop(u.lattice(), hop_);
  const PairTable none(u.lattice(), {});
  LinkForceTerms hops(u, stored_precision(p), hop, theta_, first_.space_hop);
  const bool has_linear = !sigma_.empty() || !traces_.empty();
  if (!has_linear && exponentials_.empty()) return launch_link_force(p, update, hops);

  const Shape shape{{Item::tensor, stored_precision(p)}, 6, Parity::both, thinnest_halo(u)};
  Field w(make_storage(u.lattice(), shape, Lifetime::scratch));
  const PlaneWeights planes = plane_weights(first_);
  const bool many = hop.size() > 2 && sigma.size() == hop.size();
  auto trace = traces_.begin();
  if (many) {
    launch_pair_force(p, update, hops, w, sigma, planes);
  } else if (has_linear) {
    launch_site_force(w, Update::overwrite, trace != traces_.end() ? *trace++ : SigmaTrace{}, sigma, planes);
  }
  for (; trace != traces_.end(); ++trace) {
    Field part = part_of(w, trace->sites());
    launch_site_force(part, Update::add, *trace, none, planes);
  }
  for (Update next = has_linear ? Update::add : Update::overwrite; const Exponential& e : exponentials_) {
    launch_exponential_force(w, std::exchange(next, Update::add), e.t, e.trace, PairTable(u.lattice(), e.pairs),
                             planes);
  }
  const CloverDerivative clover{reading_before_refresh(w, 1, "the force"), &w};
  if (!many) return launch_link_force(p, update, hops, clover);
  LinkForceTerms links(hops.links, stored_precision(p), none);
  launch_link_force(p, Update::add, links, clover);
}

}  // namespace trefoil::detail
