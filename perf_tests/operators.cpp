// Observables, operators and halos, with 12-real links.
#include <algorithm>

#include "field/halo.hpp"
#include "field/storage.hpp"
#include "harness.hpp"

namespace trefoil::perf {
namespace {

void clover_term_row(const Row& row) {
  const auto u = row.links<double>(LinkFormat::reals12);
  CloverField<double> a(row.lattice());
  row.measure({6 * 10 * product_flops, 8 * (48 + 54)},
              [&] { clover_term(a, u, row.quarks().kappa * row.quarks().csw); });
}

void plaquette_row(const Row& row) {
  const auto u = row.links<double>(LinkFormat::reals12);
  row.measure({6 * (2 * product_flops + 36), 8 * 48}, [&] { plaquette(u); });
}

void flow_row(const Row& row) {
  auto u = row.links<double>(LinkFormat::reals18);
  row.measure({}, [&] { flow_step(u, 0.01); });
}

template <class Stored>
void hop_row(const Row& row) {
  const CloverDirac m(row.links<Stored>(LinkFormat::reals12), {.kappa = row.quarks().kappa});
  const auto in = row.spinor<Stored>(Parity::odd, 1);
  SpinorField<Stored> out(row.lattice(), {Parity::even});
  row.measure({hop_flops / 2, bytes_of<Stored>(96 + 48, 2) / 2}, [&] { m.hop(out, in); });
}

template <class Stored, int batch = 1>
void schur_row(const Row& row) {
  const CloverDirac m(row.links<Stored>(LinkFormat::reals12), row.quarks(EvenOdd::asymmetric));
  const auto in = row.spinor<Stored>(m.domain(), 1, batch);
  auto out = in;
  row.measure({batch * schur_flops, schur_bytes<Stored>(batch)}, [&] { m.apply(out, in); });
}

template <class Stored>
void covariant_shift_row(const Row& row) {
  const auto u = row.links<Stored>(LinkFormat::reals12);
  const auto in = row.spinor<Stored>(Parity::both, 1);
  auto out = in;
  row.measure({264, bytes_of<Stored>(12 + 48, 2)}, [&] { covariant_shift(out, u, in, 3, Shift::forward); });
}

/// The extended halo of the links. On one rank it is forced on in all directions, unless --radius says otherwise.
void halo_exchange_row(const Row& row) {
  const Lattice& lattice = row.lattice();
  std::optional<Coordinates> radius = row.setup().radius;
  if (!radius && lattice.communicator().size() == 1) radius = {2, 2, 2, 2};
  GaugeField<double> u(lattice, {LinkFormat::reals12, radius});
  double growth = 1;
  for (int mu = 0; mu < 4; ++mu) growth *= 1 + 2.0 * u.radius()[mu] / lattice.local_extents()[mu];
  row.measure({0, 2 * 8 * 48 * (growth - 1)}, [&] {
    detail::writing(u);
    detail::refresh_halo(u);
  });
}

}  // namespace

void add_operator_rows(const AddRow& add) {
  add("clover_term", clover_term_row);
  add("plaquette", plaquette_row);
  add("flow/step", flow_row);
  add("hop/double", hop_row<double>);
  add("hop/single", hop_row<float>);
  add("hop/16bit", hop_row<Fixed16>);
  add("schur/double", schur_row<double>);
  add("schur/single", schur_row<float>);
  add("schur/16bit", schur_row<Fixed16>);
  add("schur/single/12", schur_row<float, 12>);
  add("covariant_shift/double", covariant_shift_row<double>);
  add("covariant_shift/16bit", covariant_shift_row<Fixed16>);
  add("halo_exchange", halo_exchange_row);
}

}  // namespace trefoil::perf
