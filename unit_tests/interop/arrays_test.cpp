// The other codes' orders, hops and momenta are written out here, apart from the presets that must match them.
#include <numbers>
#include <numeric>

#include "lattice/state.hpp"
#include "support/support.hpp"

namespace trefoil::test {
namespace {

using Scalar = std::complex<double>;
using detail::coordinates_of;
using detail::site_number;
constexpr Scalar unit_i(0, 1);

double* reals(Global& values) { return reinterpret_cast<double*>(values.data()); }
int parity_of(const Coordinates& x) { return (x[0] + x[1] + x[2] + x[3]) % 2; }

struct Code {
  std::string name;
  ArrayLayout layout;
  std::function<int(const Coordinates&)> index;
  /// Where the link U_mu(x + by mu) is, or -1.
  std::function<int(int index, int mu, int by)> link;
  /// It hops forward with 1 + sign[mu] gamma_mu, in DeGrand and Rossi's matrices.
  std::array<double, 4> sign;
  int momentum_reals;
  /// The entries 01, 02, 12, 00 and 11 of a momentum.
  std::function<std::array<Scalar, 5>(const double*)> momentum;
};

class Arrays : public testing::Test {
 protected:
  [[nodiscard]] std::vector<Code> codes() const {
    const Coordinates l = lattice.local_extents();
    const int v = volume;
    const auto cb2 = [=](const Coordinates& x) {
      return parity_of(x) * v / 2 + x[0] / 2 + l[0] / 2 * (x[1] + l[1] * (x[2] + l[2] * x[3]));
    };
    const auto z_fastest = [=](const Coordinates& x) { return ((x[3] * l[0] + x[0]) * l[1] + x[1]) * l[2] + x[2]; };
    // Like openQCD's: even sites first, in an order that no axes describe.
    const auto scrambled = [=](const Coordinates& x) {
      return parity_of(x) * v / 2 + (z_fastest(x) / 2 * 7 + 1) % (v / 2);
    };
    std::vector<int> ipt(v);
    for (int n = 0; n < v; ++n) ipt[z_fastest(site(n))] = scrambled(site(n));
    using Entries = std::array<Scalar, 5>;
    return {{"qdp",
             qdp_layout(lattice),
             cb2,
             [=](int n, int mu, int by) { return by == 0 ? mu * v + n : -1; },
             {-1, -1, -1, -1},
             18,
             {}},
            {"milc",
             milc_layout(lattice),
             cb2,
             [](int n, int mu, int by) { return by == 0 ? 4 * n + mu : -1; },
             {1, 1, 1, 1},
             10,
             [](const double* m) {
               return Entries{{{m[0], m[1]}, {m[2], m[3]}, {m[4], m[5]}, unit_i * m[6], unit_i * m[7]}};
             }},
            {"tmlqcd",
             tmlqcd_layout(lattice, twisted_quarks.theta),
             z_fastest,
             [](int n, int mu, int by) { return by == 0 ? 4 * n + (mu + 1) % 4 : -1; },
             {1, -1, 1, 1},
             8,
             [](const double* d) {
               const double eighth = d[7] / std::sqrt(3.0);
               return Entries{
                   {{d[1], d[0]}, {d[4], d[3]}, {d[6], d[5]}, unit_i * (eighth + d[2]), unit_i * (eighth - d[2])}};
             }},
            {"openqcd",
             openqcd_layout(lattice, ipt),
             scrambled,
             [=](int n, int mu, int by) { return n < v / 2 ? -1 : 8 * (n - v / 2) + 2 * ((mu + 1) % 4) - by; },
             {1, -1, 1, 1},
             8,
             [](const double* c) {
               return Entries{
                   {{c[2], c[3]}, {c[4], c[5]}, {c[6], c[7]}, unit_i * (c[0] + c[1]), unit_i * (c[1] - 2 * c[0])}};
             }}};
  }

  [[nodiscard]] Coordinates site(int n) const { return coordinates_of(n, lattice.local_extents()); }

  [[nodiscard]] std::int64_t global(Coordinates x) const {
    for (int mu = 0; mu < 4; ++mu) x[mu] += lattice.origin()[mu];
    return site_number(x, lattice.extents());
  }

  /// Calls `visit(place in the code's array, place in a Global)` for each link of this rank's array.
  template <class Visit>
  void for_links(const Code& code, const Visit& visit) const {
    for (int n = 0; n < 8 * volume; ++n) {
      const int mu = n % 4;
      const int by = -(n / 4 % 2);
      const int place = code.link(code.index(site(n / 8)), mu, by);
      if (place >= 0) visit(place, 4 * neighbour(lattice, global(site(n / 8)), mu, by) + mu);
    }
  }

  [[nodiscard]] Global spinor_array(const Code& code, const Global& values) const {
    Global array(12UL * volume);
    for (int n = 0; n < volume; ++n) std::copy_n(&values[12 * global(site(n))], 12, &array[12UL * code.index(site(n))]);
    return array;
  }

  /// The code's own hop, with its boundary phases spread over all links.
  [[nodiscard]] Global hop(const Code& code, const Global& psi) const {
    Global out(psi.size());
    for (std::int64_t n = 0; n < 8 * lattice.volume(); ++n) {
      const std::int64_t x = n / 8;
      const auto mu = static_cast<int>(n % 4);
      const int by = n / 4 % 2 == 0 ? 1 : -1;
      const std::int64_t y = neighbour(lattice, x, mu, by);
      const Matrix3 link = by > 0 ? matrix_at(links, 4 * x + mu) : dagger(matrix_at(links, 4 * y + mu));
      const Scalar phase =
          std::polar(1.0, by * std::numbers::pi * code.layout.spread_theta[mu] / lattice.extents()[mu]);
      for (int k = 0; k < 144; ++k) {
        const int s = k / 12 / 3, t = k % 12 / 3;
        // gamma_mu = (gamma_mu gamma_t) gamma_t, and gamma_t swaps the chiralities.
        const Scalar projector = Scalar(s == t) + by * code.sign[mu] * gamma_product(mu, 3, s, t ^ 2);
        const detail::Complex<double> entry = link(k / 12 % 3, k % 3);
        out[12 * x + k / 12] += phase * projector * Scalar(entry.re, entry.im) * psi[12 * y + k % 12];
      }
    }
    return out;
  }

  /// QDP++ has an array for each direction.
  static void import_links(Field& field, double* array, std::size_t size, const Code& code) {
    const std::size_t n = size / 4;
    if (code.name != "qdp") return import_array(field, array, size, code.layout);
    import_array(field, {array, array + n, array + 2 * n, array + 3 * n}, n, code.layout);
  }

  static std::vector<double> exported(const Field& field, std::size_t size, const Code& code) {
    std::vector<double> array(size, NAN);
    const std::size_t n = size / 4;
    code.name == "qdp" ? export_array({array.data(), &array[n], &array[2 * n], &array[3 * n]}, n, field, code.layout)
                       : export_array(array.data(), size, field, code.layout);
    return array;
  }

  Lattice lattice = make_lattice();
  int volume = static_cast<int>(lattice.local_volume());
  Global links = noise_matrices(1, 4 * lattice.volume(), 0.3);
};

double largest_gap(const std::vector<double>& a, const double* b) {
  return std::inner_product(
      a.begin(), a.end(), b, 0.0, [](double x, double y) { return std::max(x, y); },
      [](double x, double y) { return std::isnan(x - y) ? HUGE_VAL : std::abs(x - y); });
}

TEST_F(Arrays, LinksArriveWhereEachCodeKeepsThem) {
  for (const Code& code : codes()) {
    SCOPED_TRACE(code.name);
    Global array(36UL * volume);
    for_links(code,
              [&](std::int64_t place, std::int64_t link) { std::copy_n(&links[9 * link], 9, &array[9 * place]); });
    for (const LinkFormat format : {LinkFormat::reals18, LinkFormat::reals12}) {
      const double rounding = format == LinkFormat::reals18 ? 0 : 1e-14;
      GaugeField<double> u(lattice, {format, Coordinates{}});
      import_links(u, reals(array), 2 * array.size(), code);
      EXPECT_LE(distance(gather(u), links), rounding);
      EXPECT_LE(largest_gap(exported(u, 2 * array.size(), code), reals(array)), rounding);
    }
  }
}

TEST_F(Arrays, EachCodesHopBecomesOurs) {
  const Global psi = noise(2, 12 * lattice.volume());
  for (const Code& code : codes()) {
    SCOPED_TRACE(code.name);
    SpinorField<double> in(lattice);
    SpinorField<double> out(lattice);
    Global array = spinor_array(code, psi);
    import_array(in, reals(array), 2 * array.size(), code.layout);
    CloverDirac(noise_links(lattice), {.kappa = 0.1, .theta = code.layout.spread_theta}).hop(out, in);
    export_array(reals(array), 2 * array.size(), out, code.layout);
    EXPECT_LT(distance(array, spinor_array(code, hop(code, psi))), 1e-14);
  }
}

TEST_F(Arrays, MomentaAreTheMatricesThatEachCodeExponentiates) {
  MomentumField<double> p(lattice);
  draw_gaussian(p, 1);
  const Global expected = gather(p);
  for (const Code& code : codes()) {
    SCOPED_TRACE(code.name);
    std::vector<double> array = exported(p, 4UL * volume * code.momentum_reals, code);
    double gap = 0;
    for_links(code, [&](std::int64_t place, std::int64_t link) {
      const double* item = &array[place * code.momentum_reals];
      int n = 0;
      for (const int k : {1, 2, 5, 0, 4}) {
        const Scalar entry = code.momentum ? code.momentum(item)[n++] : Scalar(item[2 * k], item[2 * k + 1]);
        gap += std::norm(entry - expected[9 * link + k]);
      }
    });
    EXPECT_LT(gap, 1e-28 * volume);
    MomentumField<double> back(lattice);
    import_links(back, array.data(), array.size(), code);
    EXPECT_LT(distance(back, p), 1e-15);
  }
}

TEST_F(Arrays, OneParityComesFromHalfAnArrayOrFromAWholeOne) {
  for (const Code& code : codes()) {
    SCOPED_TRACE(code.name);
    const auto odd = noise_spinor(lattice, Parity::odd);
    std::vector<float> whole(24UL * volume, NAN);
    std::vector<float> half(12UL * volume, NAN);
    export_array(whole.data(), whole.size(), odd, code.layout);
    export_array(half.data(), half.size(), odd, code.layout);
    for (const std::vector<float>& array : {whole, half}) {
      SpinorField<double> back(lattice, {Parity::odd});
      import_array(back, array.data(), array.size(), code.layout);
      EXPECT_LT(distance(back, odd), 1e-7);
    }
    std::erase(whole, 0.0F);
    EXPECT_EQ(whole, half);
  }
}

TEST_F(Arrays, ALayoutOfOnesOwnComesFromDeviceMemory) {
  const ArrayLayout layout{.sites = SiteNumbering(lattice, {3, 2, 1, 0}, Parity::odd),
                           .directions = {3, 2, 1, 0},
                           .column_major = true,
                           .spin_fastest = true,
                           .scale = 0.25};
  const Coordinates l = lattice.local_extents();
  detail::Device& device = lattice.state().device;
  GaugeField<double> u(lattice);
  SpinorField<double> psi(lattice);
  for (Field* field : std::array<Field*, 2>{&u, &psi}) {
    const int count = field == &u ? 36 : 12;
    Global array = noise(3 + world().rank(), static_cast<std::size_t>(count) * volume);
    Global expected(array.size());
    for (int n = 0; n < count * volume; ++n) {
      const Coordinates x = site(n / count);
      const int k = n % count;
      const int place = (1 - parity_of(x)) * volume / 2 + (x[3] + l[3] * (x[2] + l[2] * (x[1] + l[1] * x[0]))) / 2;
      expected[n] =
          0.25 * array[count * place + (field == &u ? 9 * (3 - k / 9) + 3 * (k % 3) + k % 9 / 3 : 4 * (k % 3) + k / 3)];
    }
    const std::size_t bytes = array.size() * sizeof(Scalar);
    const auto buffer = device.allocate<std::byte>("test array", bytes);
    auto* const on_device = reinterpret_cast<double*>(buffer.get());
    device.copy(on_device, array.data(), bytes, detail::Route::to_device);
    import_array(*field, on_device, 2 * array.size(), layout, Residence::device);
    EXPECT_EQ(field->download(), expected);
    device.zero(buffer.get(), bytes);
    export_array(on_device, 2 * array.size(), *field, layout, Residence::device);
    device.copy(expected.data(), on_device, bytes, detail::Route::to_host);
    device.fence();
    EXPECT_EQ(expected, array);
  }
}

TEST_F(Arrays, HoldTheMembersAndFlavoursOfABatchInEitherOrder) {
  const ArrayLayout apart{.sites = SiteNumbering(lattice), .spinors_apart = true};
  SpinorField<double> doublets(lattice, {.batch = 3, .flavours = 2});
  Global array = noise(world().rank(), 72 * lattice.local_volume());
  import_array(doublets, reals(array), 2 * array.size(), apart);
  const Global by_site = doublets.download();
  Global expected(array.size());
  for (int n = 0; n < 72 * volume; ++n) expected[n] = array[(n % 72 / 12 * volume + n / 72) * 12 + n % 12];
  EXPECT_EQ(by_site, expected);
  Global back(array.size());
  export_array(reals(back), 2 * back.size(), doublets, apart);
  EXPECT_EQ(back, array);
  export_array(reals(back), 2 * back.size(), doublets, {SiteNumbering(lattice)});
  EXPECT_EQ(back, by_site);

  array.front() = 7;
  array.back() = NAN;
  expect_error("not a finite number", [&] { import_array(doublets, reals(array), 2 * array.size(), apart); });
  EXPECT_EQ(doublets.download(), by_site);
}

TEST_F(Arrays, RefusalsLeaveTheFieldAsItWas) {
  const ArrayLayout plain{SiteNumbering(lattice)};
  auto u = noise_links(lattice, {LinkFormat::reals12});
  const Global before = gather(u);
  Global array = u.download();
  const std::size_t size = 2 * array.size();
  const auto refuses = [&](const std::string& text, Field& field, const ArrayLayout& layout, std::size_t count) {
    expect_error(text, [&] { import_array(field, reals(array), count, layout); });
  };
  MomentumField<double> p(lattice);
  SpinorField<double> psi(lattice);
  SpinorField<double> batch(lattice, {.batch = 3});
  TensorField<double> w(lattice);
  refuses("not traceless and anti-Hermitian", p, plain, size);
  refuses("gave an array of", batch, plain, size / 3);
  refuses("has no layout", w, plain, size);
  refuses("gave an array of 2 reals", u, plain, world().rank() == 0 ? 2 : size);
  refuses("another lattice", u, qdp_layout(small_lattice()), size);
  refuses("no order of 0,1,2,3", u, {plain.sites, {0, 1, 2, 2}}, size);
  refuses("check its scale", u, {.sites = plain.sites, .scale = 0}, size);
  refuses("not linearly independent", psi, {.sites = plain.sites, .spin_basis = {1, 1, 1, 1}}, size / 3);
  refuses("off SU(3)", u, {.sites = plain.sites, .scale = -1}, size);
  if (world().rank() == world().size() - 1) array.back() = NAN;
  refuses("at site 3,5,7,11: a value is not a finite number", u, plain, size);
  expect_error("null pointer", [&] { export_array(static_cast<double*>(nullptr), size, u, plain); });
  ArrayLayout hermitian = tmlqcd_layout(small_lattice(), {});
  hermitian = tmlqcd_layout(lattice, {});  // drops the last hold on the small lattice
  for (Scalar& entry : hermitian.generators[7]) entry *= unit_i;
  expect_error("span su(3)", [&] { export_array(reals(array), size / 18 * 8, p, hermitian); });
  expect_error("two sites have the position 0", [&] { openqcd_layout(lattice, std::vector<int>(volume)); });
  expect_error("outside a block", [&] { openqcd_layout(lattice, std::vector<int>(volume, volume)); });
  expect_error("1 positions are given", [&] { openqcd_layout(lattice, std::vector<int>(1)); });
  EXPECT_EQ(gather(u), before);
}

}  // namespace
}  // namespace trefoil::test
