#include "handles.hpp"

using namespace trefoil;
using namespace trefoil::c;

namespace {

/// Calls `move(reals, layout, residence)`, where `reals` is one pointer, or four, to the type that the array states.
template <class Single, class Double, class Move>
void with_array(const trefoil_array& array, const Field& field, const Move& move) {
  const ArrayLayout layout =
      array.layout != nullptr ? array.layout->object : ArrayLayout{SiteNumbering(field.lattice())};
  const Residence residence = array.on_device != 0 ? Residence::device : Residence::host;
  const auto as = [&]<class Real>(Real* first) {
    Real* const reals[4]{first, static_cast<Real*>(array.data[1]), static_cast<Real*>(array.data[2]),
                         static_cast<Real*>(array.data[3])};
    const bool by_direction = reals[1] != nullptr || reals[2] != nullptr || reals[3] != nullptr;
    by_direction ? move(reals, layout, residence) : move(first, layout, residence);
  };
  array.single != 0 ? as(static_cast<Single*>(array.data[0])) : as(static_cast<Double*>(array.data[0]));
}

template <class Handle>
trefoil_status import_from(Handle* field, const trefoil_array* array) {
  const auto move = [&](const auto& reals, const ArrayLayout& layout, Residence residence) {
    import_array(of(field), reals, array->count, layout, residence);
  };
  return guarded([&] { with_array<const float, const double>(*given(array), of(field), move); });
}

void export_field(const trefoil_array& array, const Field& field) {
  with_array<float, double>(array, field, [&](const auto& reals, const ArrayLayout& layout, Residence residence) {
    export_array(reals, array.count, field, layout, residence);
  });
}

template <class Handle>
trefoil_status export_to(const trefoil_array* array, const Handle* field) {
  return guarded([&] { export_field(*given(array), of(field)); });
}

}  // namespace

trefoil_status trefoil_gauge_create(trefoil_gauge** u, const trefoil_lattice* lattice) {
  return create(u, [&] { return GaugeField<double>(of(lattice)); });
}
trefoil_status trefoil_gauge_import(trefoil_gauge* u, const trefoil_array* array) { return import_from(u, array); }
trefoil_status trefoil_gauge_export(const trefoil_array* array, const trefoil_gauge* u) { return export_to(array, u); }
trefoil_status trefoil_gauge_read(trefoil_gauge* u, const char* path) {
  return guarded([&] { read_gauge(of(u), given(path)); });
}
trefoil_status trefoil_gauge_write(const char* path, const trefoil_gauge* u) {
  return guarded([&] { write_gauge(given(path), of(u)); });
}
trefoil_status trefoil_gauge_plaquette(double* mean, const trefoil_gauge* u) {
  return guarded([&] { *given(mean) = plaquette(of(u)); });
}
trefoil_status trefoil_gauge_copy(trefoil_gauge* to, const trefoil_gauge* from) {
  return guarded([&] { copy(of(to), of(from)); });
}
trefoil_status trefoil_gauge_project(trefoil_gauge* u) {
  return guarded([&] { project_su3(of(u)); });
}
trefoil_status trefoil_gauge_update(trefoil_gauge* u, double step, const trefoil_momentum* p) {
  return guarded([&] { update_links(of(u), step, of(p)); });
}
void trefoil_gauge_destroy(trefoil_gauge* u) { delete u; }

trefoil_status trefoil_momentum_create(trefoil_momentum** p, const trefoil_lattice* lattice) {
  return create(p, [&] { return MomentumField<double>(of(lattice)); });
}
trefoil_status trefoil_momentum_import(trefoil_momentum* p, const trefoil_array* array) {
  return import_from(p, array);
}
trefoil_status trefoil_momentum_export(const trefoil_array* array, const trefoil_momentum* p) {
  return export_to(array, p);
}
trefoil_status trefoil_momentum_set_zero(trefoil_momentum* p) {
  return guarded([&] { set_zero(of(p)); });
}
trefoil_status trefoil_momentum_draw_gaussian(trefoil_momentum* p, uint64_t seed) {
  return guarded([&] { draw_gaussian(of(p), seed); });
}
trefoil_status trefoil_momentum_norm2(double* norm2, const trefoil_momentum* p) {
  return guarded([&] { *given(norm2) = trefoil::norm2(of(p)); });
}
trefoil_status trefoil_momentum_axpby(trefoil_momentum* q, double a, const trefoil_momentum* p, double b) {
  return guarded([&] { axpby(of(q), a, of(p), b); });
}
void trefoil_momentum_destroy(trefoil_momentum* p) { delete p; }

trefoil_spinor_options trefoil_default_spinor_options() { return {TREFOIL_PARITY_BOTH, 1, 1}; }
trefoil_status trefoil_spinor_create(trefoil_spinor** psi, const trefoil_lattice* lattice, int parity) {
  return create(psi, [&] { return SpinorField<double>(of(lattice), {parity_from(parity)}); });
}
trefoil_status trefoil_spinor_create_batch(trefoil_spinor** psi, const trefoil_lattice* lattice,
                                           const trefoil_spinor_options* options) {
  return create(psi, [&] {
    const trefoil_spinor_options& o = *given(options);
    return SpinorField<double>(
        of(lattice), {.parity = parity_from(o.parity), .batch = or_one(o.batch), .flavours = or_one(o.flavours)});
  });
}
trefoil_status trefoil_spinor_member(trefoil_spinor** member, trefoil_spinor* batch, int i) {
  return create(member, [&] { return of(batch).member(i); });
}
trefoil_status trefoil_spinor_import(trefoil_spinor* psi, const trefoil_array* array) {
  return import_from(psi, array);
}
trefoil_status trefoil_spinor_export(const trefoil_array* array, const trefoil_spinor* psi) {
  return export_to(array, psi);
}
trefoil_status trefoil_spinor_draw_gaussian(trefoil_spinor* psi, uint64_t seed) {
  return guarded([&] { draw_gaussian(of(psi), seed); });
}
trefoil_status trefoil_spinor_axpby(trefoil_spinor* y, double a, const trefoil_spinor* x, double b) {
  return guarded([&] { axpby(of(y), a, of(x), b); });
}
trefoil_status trefoil_spinor_inner_product(double* product, const trefoil_spinor* x, const trefoil_spinor* y) {
  return guarded([&] {
    given(product);
    const std::complex<double> result = inner_product(of(x), of(y));
    product[0] = result.real();
    product[1] = result.imag();
  });
}
void trefoil_spinor_destroy(trefoil_spinor* psi) { delete psi; }

trefoil_stout trefoil_default_stout() { return {StoutSmearing{}.rho, StoutSmearing{}.steps, 0}; }
trefoil_status trefoil_smeared_create(trefoil_smeared** smeared, const trefoil_gauge* u, const trefoil_stout* stout) {
  return create(smeared, [&] {
    StoutSmearing smearing{given(stout)->rho, or_one(stout->steps)};
    if (stout->space_only != 0) smearing.directions = spatial_directions;
    return SmearedLinks(of(u), smearing);
  });
}
trefoil_status trefoil_smeared_export(const trefoil_array* array, const trefoil_smeared* smeared) {
  return guarded([&] { export_field(*given(array), of(smeared).smeared()); });
}
trefoil_status trefoil_smeared_pull_back(trefoil_momentum* force, const trefoil_smeared* smeared) {
  return guarded([&] { of(smeared).pull_back(of(force)); });
}
void trefoil_smeared_destroy(trefoil_smeared* smeared) { delete smeared; }
