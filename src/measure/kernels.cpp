#include "measure/kernels.hpp"

#include "field/launch.hpp"

#include "algebra/random.hpp"

namespace trefoil::detail {
namespace {

struct FillSources {
  static constexpr LaunchShape shape = shapes::streaming;
  Spinors<double> b;
  MesonSource kind;
  Array<int, 4> site;
  std::uint64_t seed;
  int colour;
  int flavours;

  TREFOIL_INLINE void operator()(const Site& x, int part) const {
    const int member = part / flavours;
    bool is_here = member / 4 == part % flavours;
    TREFOIL_UNROLL
    for (int mu = 0; mu < 4; ++mu) {
      if (mu == 3 || kind == MesonSource::point) is_here = is_here && x.global_coordinate(mu) == site[mu];
    }
    const bool is_noise = kind == MesonSource::stochastic;
    const std::uint64_t bits =
        is_here && is_noise ? RandomStream(seed, Purpose::source, x.global_number(), 0).bits() : 0;
    b.store(x, part, tabulate<double, 4, 3>([&](int spin, int c) {
              if (!is_here || spin != member % 4 || !(is_noise || c == colour)) return Complex<double>{};
              const double sign = (bits >> 2 * c & 1) == 0 ? 1 : -1;  // 1, -1, i or -i
              return (bits >> 2 * c & 2) == 0 ? Complex<double>{sign, 0} : Complex<double>{0, sign};
            }));
  }
};

struct Contract {
  static constexpr LaunchShape shape = shapes::site_term<double>;
  Spinors<double> y, x;
  SpinMatrix sink;
  Array<int, 4> row;  ///< of the entry in each column of the source's matrix
  Array<Complex<double>, 4> entry;
  int flavours;
  std::int64_t sites;
  double* densities;

  TREFOIL_INLINE void operator()(const Site& at, int) const {
    Complex<double> sum{};
    TREFOIL_NO_UNROLL
    for (int part = 0; part < 4 * flavours * flavours; ++part) {
      const int j = part / flavours % 4;
      sum = sum + entry[j] * inner_product(y(at, part), sink * x(at, part + (row[j] - j) * flavours));
    }
    densities[at.number] = sum.re;
    densities[sites + at.number] = sum.im;
  }
};

struct ApplyGamma5Tau1 {
  static constexpr LaunchShape shape = shapes::streaming;
  Spinors<double> in, out;
  int flip;

  TREFOIL_INLINE void operator()(const Site& x, int part) const {
    const Spinor<double> psi = in(x, part ^ flip);
    out.store(x, part, stack(chiral_half(psi, 0), -chiral_half(psi, 1)));
  }
};

}  // namespace

void fill_sources(Field& b, const MesonOptions& options, int colour) {
  const Coordinates& x = options.site;
  for_sites("trefoil::measure::sources", sites_of(b),
            FillSources{{writing(b)}, options.source, {x[0], x[1], x[2], x[3]}, options.seed, colour, flavours_of(b)});
}

std::vector<std::complex<double>> contract(const Field& y, const SpinMatrix& sink, const Field& x,
                                           const SpinMatrix& source) {
  const Lattice& lattice = x.lattice();
  const Buffer<double> densities = device_of(lattice).borrow<double>("densities", 2 * lattice.local_volume());
  Contract kernel{{reading(y)}, {reading(x)}, sink, {}, {}, flavours_of(x), lattice.local_volume(), densities.get()};
  for (int k = 0; k < SpinMatrix::size; ++k) {
    if (norm2(source[k]) == 0) continue;
    kernel.row[k % 4] = k / 4;
    kernel.entry[k % 4] = source[k];
  }
  for_sites("trefoil::measure::contract", {lattice}, kernel);
  const SliceSums sums = sum_slices(lattice, densities.get(), 2);
  std::vector<std::complex<double>> correlator(sums[0].size());
  for (std::size_t t = 0; t < correlator.size(); ++t) correlator[t] = {sums[0][t], sums[1][t]};
  return correlator;
}

void apply_gamma5_tau1(Field& out, const Field& in) {
  for_sites("trefoil::measure::gamma5", sites_of(out),
            ApplyGamma5Tau1{{reading(in)}, {writing(out)}, flavours_of(in) - 1});
}

}  // namespace trefoil::detail
