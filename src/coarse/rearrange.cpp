// The kernels of a coarse operator that multiply no matrices.
#include "coarse/stencil.hpp"
#include "dense/matrix.hpp"
#include "exec/teams.hpp"
#include "field/vectors.hpp"

namespace trefoil::detail {
namespace {

/// Sets the matrix of each site to the adjoint of the one a step along `way`, with or without gamma_5 on both sides.
template <class Real>
struct TakeAdjoint {
  static constexpr LaunchShape shape = shapes::teams;
  MatrixArray to;
  MatrixHalo from;
  int way;
  Real off_diagonal_sign;

  TREFOIL_INLINE void operator()(Team& team) const {
    const int site = team.index();
    const Panels<Real> out(to, site, 0);
    const Panels<Real> in(from.own, way == site_way ? from.own.at(site, 0) : from.at(site, way, 0));
    const int n = to.rows;
    team.for_threads(n * n, [&](int k) {
      const int i = k / 4 % n;
      const int j = k / 4 / n * 4 + k % 4;
      out.store(i, j, ((2 * i < n) == (2 * j < n) ? 1 : off_diagonal_sign) * conj(in(j, i)));
    });
  }
};

void take_adjoint(Field&& to, const Field& from, int way, double off_diagonal_sign) {
  const MatrixHalo halo = with_halo(from, way, way == site_way ? 0 : 1);
  with_real(stored_precision(from), [&]<class Real>(Real) {
    for_teams("trefoil::coarse::adjoint", device_of(to), grid_of(to).box.volume, 0,
              TakeAdjoint<Real>{matrices<Real>(to), halo, way, static_cast<Real>(off_diagonal_sign)});
  });
}

template <class Real>
struct ShiftDiagonal {
  static constexpr LaunchShape shape = shapes::streaming;
  MatrixArray x;
  int colours;
  Complex<Real> shift;

  TREFOIL_INLINE void operator()(std::int64_t thread) const {
    const auto n = static_cast<int>(thread % (2 * colours));
    const int i = padded_index(n, colours);
    const Panels<Real> matrix(x, static_cast<int>(thread / (2 * colours)), 0);
    matrix.store(i, i, matrix(i, i) + (n < colours ? shift : conj(shift)));
  }
};

struct ApplyShifts {
  static constexpr LaunchShape shape = shapes::streaming;
  MatrixArray out, in;
  SiteList sites;
  Divisor columns, batch;
  Array<Complex<float>, group_size> shifts{};

  TREFOIL_INLINE void operator()(std::int64_t thread) const {
    auto n = static_cast<int>(thread);
    const int column = columns.split(n);
    const int member = batch.split(n);
    const Complex<float> shift = 2 * column < in.columns ? shifts[member] : conj(shifts[member]);
    Rows<float>(out, sites[n], member).store(0, column, shift * Rows<float>(in, sites[n], member)(0, column));
  }
};

}  // namespace

void apply_shifts(Field& out, const Field& in, const std::vector<Scalar>& shifts) {
  const int batch = batch_of(out);
  ApplyShifts kernel{matrices<float>(out), matrices<float>(in), site_list(out), Divisor(in.data().matrix.columns),
                     Divisor(batch)};
  for (int i = 0; i < batch; ++i) kernel.shifts[i] = complex_of<float>(shifts[i]);
  for_range("trefoil::coarse::apply_shifts", device_of(out), Queue::main,
            std::int64_t{kernel.sites.count} * batch * kernel.in.columns, kernel);
}

void set_adjoint(Stencil& to, const Stencil& from) {
  take_adjoint(share(to.site), from.site, site_way, 1);
  const Field links = in_format(from.links, from.site.data().format);
  fill_rounded(to.links, [&](Field& wide) {
    for (int way = 0; way < ways; ++way)
      take_adjoint(members_of(wide, way), members_of(links, reverse_of(way)), way, 1);
  });
}

void mirror_links(Field& links) {
  for (int way = 4; way < ways; ++way)
    take_adjoint(members_of(links, way), members_of(links, reverse_of(way)), way, -1);
}

void shift_site_term(Field& x, std::complex<double> shift) {
  if (shift == 0.0) return;
  with_real(stored_precision(x), [&]<class Real>(Real) {
    for_range("trefoil::coarse::shift", device_of(x), Queue::main,
              std::int64_t{grid_of(x).box.volume} * 2 * colours_of(x),
              ShiftDiagonal<Real>{matrices(x), colours_of(x), complex_of<Real>(shift)});
  });
}

}  // namespace trefoil::detail
