#include "field/storage.hpp"
#include "support/forces.hpp"

namespace trefoil::test {
namespace {

using namespace detail;

std::vector<Coordinates> radii(const Lattice& lattice, int depth) {
  std::vector<Coordinates> all{{0, 0, 0, 0}, {2, 2, 2, 2}, {1, 0, 2, 1}, {3, 3, 3, 3}, {0, 3, 1, 0}};
  for (Coordinates& radius : all) radius = sufficient(lattice, radius, depth);
  return all;
}

template <class T>
std::vector<T> to_host(const Lattice& lattice, const T* from, std::size_t count) {
  std::vector<T> values(count);
  lattice.state().device.copy(values.data(), from, count * sizeof(T), Route::to_host);
  lattice.fence();
  return values;
}

// Each site holds its global number, from 1, in all entries. Whatever the layout, the storage must then hold each
// number as often as the extended block holds that site.
TEST(Halo, HoldsEverySiteWithinItsRadiusCornersIncluded) {
  const Lattice lattice = make_lattice();
  Global numbers(12 * lattice.volume());
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    const std::size_t site = k / 12;
    numbers[k] = std::complex<double>(1, 1) * static_cast<double>(site + 1);
  }
  for (const Coordinates& radius : radii(lattice, 0)) {
    SpinorField<double> psi(lattice, {.radius = radius});
    scatter(psi, numbers);
    const Location location = reading(psi, 0, "the test");
    std::vector<int> surplus(lattice.volume());
    for (int parity = 0; parity < 2; ++parity) {
      const auto* reals = reinterpret_cast<const double*>(location.begin(parity, 0));
      for (const double value : to_host(lattice, reals, location.part_bytes / sizeof(double))) {
        if (value > 0) ++surplus.at(static_cast<std::size_t>(value) - 1);  // padding is 0 or NaN
      }
    }
    Coordinates extended = lattice.local_extents();
    for (int mu = 0; mu < 4; ++mu) extended[mu] += 2 * radius[mu];
    for (std::int64_t n = 0; n < product(extended); ++n) {
      const Coordinates x = coordinates_of(n, extended);
      std::int64_t site = 0;
      for (int mu = 0; mu < 4; ++mu) site = neighbour(lattice, site, mu, lattice.origin()[mu] + x[mu] - radius[mu]);
      surplus[site] -= 24;
    }
    EXPECT_EQ(std::count(surplus.begin(), surplus.end(), 0), lattice.volume()) << to_text(radius);
  }
}

TEST(Halo, EverySufficientRadiusGivesTheReferenceValues) {
  const Lattice lattice = make_lattice();
  const auto psi = noise_spinor(lattice);
  for (const Coordinates& radius : radii(lattice, 1)) {
    SCOPED_TRACE(to_text(radius));
    const auto u = noise_links(lattice, {.radius = radius});
    EXPECT_NEAR(plaquette(u), reference_number("plaquette"), 1e-14);
    EXPECT_NEAR(plaquette(noise_links<float>(lattice, {.radius = radius})), reference_number("plaquette"), 1e-6);

    SpinorField<double> in(lattice, {.radius = radius});
    SpinorField<double> out(lattice, {.radius = radii(lattice, 0)[2]});
    copy(in, psi);
    CloverDirac(u, {.kappa = 0.125}).hop(out, in);
    expect_reference("hop", out);

    for (const Coordinates& tensor_radius : {radius, radii(lattice, 1)[4]}) {
      TensorField<double> w(lattice, {.radius = tensor_radius});
      scatter(w, noise(3, 54 * lattice.volume()));
      MomentumField<double> force(lattice, {.radius = radius});
      add_clover_derivative(force, 1, u, w, Parity::odd);
      expect_reference("clover_derivative/odd", force);
      if (tensor_radius != radius) continue;
      set_zero(force);
      add_clover_derivative(force, 1, u, w, Parity::even);
      expect_reference("clover_derivative/even", force);
    }
  }
}

TEST(Halo, EverySufficientRadiusGivesTheIwasakiForce) {
  const Lattice lattice = make_lattice();
  for (const Coordinates& wanted : {Coordinates{}, {2, 2, 2, 2}, {1, 0, 2, 1}}) {
    const Coordinates radius = sufficient(lattice, wanted, 2);
    SCOPED_TRACE(to_text(radius));
    const TermPtr term = gauge_term(noise_links(lattice, {.radius = radius}), 2, iwasaki_c1);
    ActionSum action(lattice);
    term->add_action(action);
    expect_reference("gauge/iwasaki/beta=2", action.value(), force_of({term}, lattice));
  }
}

TEST(Halo, ForcedHalosLeaveTheForceAsItIs) {
  const Lattice lattice = make_lattice();
  const CloverDirac m(noise_links(lattice, {.radius = {{1, 2, 1, 2}}}),
                      with_scheme(twisted_quarks, EvenOdd::symmetric, Parity::odd));
  MomentumField<double> force(lattice);
  const double action = two_flavour_force(force, m, noise_spinor(lattice, Parity::odd), {.solver = precise}).action;
  expect_reference("twisted+theta/two_flavours/symmetric/odd", action, force);
}

template <class Stored>
void expect_same_operators_on_long_rows(double tolerance) {
  const Lattice lattice = make_lattice({16 * grid()[0], 4 * grid()[1], 2 * grid()[2], 4 * grid()[3]});
  const auto u = noise_links<Stored>(lattice);
  for (const Coordinates& radius : {Coordinates{1, 0, 0, 0}, {1, 1, 0, 1}}) {
    const auto with_halo = noise_links<Stored>(lattice, {.radius = sufficient(lattice, radius)});
    for (const Variant& variant : all_operators()) {
      const CloverDirac m(u, variant.parameters);
      const auto in = noise_spinor<Stored>(lattice, m.domain());
      auto expected = in;
      auto out = in;
      for (const Adjoint adjoint : {Adjoint::no, Adjoint::yes}) {
        m.apply(expected, in, adjoint);
        CloverDirac(with_halo, variant.parameters).apply(out, in, adjoint);
        EXPECT_LT(distance(out, expected), tolerance) << variant.name << ", radius " << to_text(radius);
      }
    }
  }
}

TEST(Halo, ForcedHalosLeaveEveryOperatorAsItIsOnLongRows) {
  expect_same_operators_on_long_rows<double>(1e-15);
  expect_same_operators_on_long_rows<float>(5e-7);
  expect_same_operators_on_long_rows<Fixed16>(1e-4);
}

TEST(Halo, NoBitDependsOnWhichWayTheLastLaunchRan) {
  const Lattice lattice = make_lattice({4 * grid()[0], 4 * grid()[1], 4 * grid()[2], 8 * grid()[3]});
  for (const Coordinates& radius : {Coordinates{2, 0, 0, 0}, {2, 2, 2, 2}}) {
    const auto u = noise_links(lattice, {.radius = sufficient(lattice, radius, 2)});
    for (const Variant& variant : all_operators()) {
      const CloverDirac m(u, variant.parameters);
      const auto in = noise_spinor(lattice, m.domain());
      auto out = in;
      m.apply(out, in);  // makes the clover term, whose launches would set the direction
      const auto after = [&](bool backwards) {
        lattice.state().device.turn(backwards);
        m.apply(out, in);
        return gather(out);
      };
      EXPECT_TRUE(after(false) == after(true)) << variant.name << ", radius " << to_text(radius);
    }
  }
}

TEST(Halo, DefaultsToZeroWhereTheLatticeIsNotSplit) {
  const GaugeField<double> u(make_lattice());
  for (int mu = 0; mu < 4; ++mu) EXPECT_EQ(u.radius()[mu], grid()[mu] > 1 ? 2 : 0);
}

TEST(Halo, TooSmallARadiusIsRefused) {
  if (world().size() == 1) GTEST_SKIP() << "radius 0 is enough on one rank";
  const Lattice lattice = small_lattice();
  const GaugeField<double> bare(lattice, {.radius = Coordinates{}});
  TensorField<double> w(lattice, {.radius = Coordinates{}});
  MomentumField<double> p(lattice);
  expect_error("plaquette needs a halo radius of 1", [&] { plaquette(bare); });
  expect_error("needs a halo radius of 1", [&] { field_strength(w, bare); });
  expect_error("needs a halo radius of 1", [&] { CloverDirac(bare, {.kappa = 0.1}); });
  const GaugeField<double> thin(lattice, {.radius = sufficient(lattice, {})});
  expect_error("gauge action needs a halo radius of 2", [&] { gauge_term(thin, 2, iwasaki_c1); });
  expect_error("the tensor field has 0", [&] { add_clover_derivative(p, 1, GaugeField<double>(lattice), w); });
}

}  // namespace
}  // namespace trefoil::test
