#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <initializer_list>
#include <stdexcept>
#include <string>

#include "trefoil/trefoil.h"
#include "trefoil/trefoil.hpp"

using namespace trefoil;

struct trefoil_runtime {
  Runtime object;
};
struct trefoil_lattice {
  Lattice object;
};
struct trefoil_layout {
  ArrayLayout object;
};
struct trefoil_gauge {
  GaugeField<double> object;
};
struct trefoil_momentum {
  MomentumField<double> object;
};
struct trefoil_spinor {
  SpinorField<double> object;
};
struct trefoil_operator {
  CloverDirac<double> object;
};
struct trefoil_multigrid {
  Multigrid object;
};

namespace {

thread_local std::array<char, 2048> message{};  // so that keeping one cannot fail

template <class Work>
trefoil_status guarded(const Work& work) noexcept {
  const auto keep = [](const char* text, trefoil_status status) {
    std::snprintf(message.data(), message.size(), "%s", text);
    return status;
  };
  try {
    work();
    return TREFOIL_OK;
  } catch (const Error& error) {
    return keep(error.what(), TREFOIL_FAILED);
  } catch (const std::exception& error) {
    return keep(error.what(), TREFOIL_FAILED_HERE);
  } catch (...) {
    return keep("an unknown exception", TREFOIL_FAILED_HERE);
  }
}

template <class T>
T* given(T* pointer) {
  if (pointer == nullptr) throw std::invalid_argument("an argument is NULL");
  return pointer;
}

template <class Handle>
auto& of(Handle* handle) {
  return given(handle)->object;
}

template <class Handle, class Make>
trefoil_status create(Handle** handle, const Make& make) {
  return guarded([&] {
    Handle*& result = *given(handle);
    result = new Handle{make()};
  });
}

template <class T>
T chosen(const char* name, int code, std::initializer_list<T> choices) {
  if (code < 0 || code >= std::ssize(choices)) {
    throw Error(std::string(name) + " is " + std::to_string(code) + ", which stands for nothing");
  }
  return choices.begin()[code];
}

Parity parity_from(int code) { return chosen("the parity", code, {Parity::even, Parity::odd, Parity::both}); }

Coordinates four(const int* x) { return {x[0], x[1], x[2], x[3]}; }

SolverOptions options_from(const trefoil_solver_options* solver) {
  SolverOptions options;
  if (solver == nullptr) return options;
  if (solver->tolerance != 0) options.tolerance = solver->tolerance;
  if (solver->max_iterations != 0) options.max_iterations = solver->max_iterations;
  options.method = chosen("the method", solver->method, {Method::cg, Method::bicgstab, Method::gcr});
  if (solver->multigrid != nullptr) options.multigrid = &solver->multigrid->object;
  if (solver->stop_on_whole_lattice != 0) options.stop = Stop::whole_lattice;
  return options;
}

DiracParameters parameters_from(const trefoil_quarks& q) {
  if (q.theta[3] == 0 && q.theta_is_given == 0) {
    throw Error(
        "theta[3] is 0, as if it had been left out. Start from trefoil_default_quarks(), which is antiperiodic in "
        "time, or set theta_is_given to get periodic quarks");
  }
  return {.kappa = q.kappa,
          .csw = q.csw,
          .mu = q.mu,
          .theta = std::to_array(q.theta),
          .even_odd = chosen("even_odd", q.even_odd, {EvenOdd::none, EvenOdd::asymmetric, EvenOdd::symmetric}),
          .parity = parity_from(q.parity),
          .link_check = q.any_links != 0 ? LinkCheck::none : LinkCheck::su3};
}

MultigridOptions options_from(const trefoil_multigrid_options* levels) {
  MultigridOptions options;
  if (levels == nullptr) return options;
  for (int k = 0; k < 3 && four(levels->blocks[k]) != Coordinates{}; ++k)
    options.blocks.push_back(four(levels->blocks[k]));
  for (int k = 0; k < 3 && levels->vectors[k] != 0; ++k) options.vectors.push_back(levels->vectors[k]);
  return options;
}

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

template <class Handle>
trefoil_status export_to(const trefoil_array* array, const Handle* field) {
  const auto move = [&](const auto& reals, const ArrayLayout& layout, Residence residence) {
    export_array(reals, array->count, of(field), layout, residence);
  };
  return guarded([&] { with_array<float, double>(*given(array), of(field), move); });
}

}  // namespace

const char* trefoil_message() { return message.data(); }

trefoil_status trefoil_runtime_create(trefoil_runtime** runtime) {
  return create(runtime, [] { return Runtime(); });
}
void trefoil_runtime_destroy(trefoil_runtime* runtime) { delete runtime; }

trefoil_status trefoil_lattice_create(trefoil_lattice** lattice, MPI_Comm comm,
                                      const trefoil_lattice_options* options) {
  return create(lattice, [&] {
    LatticeOptions translated{four(given(options)->extents)};
    if (options->ranks != nullptr) translated.ranks = four(options->ranks);
    if (options->position != nullptr) translated.position = four(options->position);
    if (options->stage_halos != 0) translated.transport = Transport::staged;
    if (options->gpu_aware_mpi != 0) translated.transport = Transport::direct;
    return Lattice(Communicator(comm), translated);
  });
}
trefoil_status trefoil_lattice_block(int* origin, int* local_extents, const trefoil_lattice* lattice) {
  return guarded([&] {
    given(local_extents);
    std::copy_n(of(lattice).origin().begin(), 4, given(origin));
    std::copy_n(of(lattice).local_extents().begin(), 4, local_extents);
  });
}
void trefoil_lattice_destroy(trefoil_lattice* lattice) { delete lattice; }

trefoil_status trefoil_layout_qdp(trefoil_layout** layout, const trefoil_lattice* lattice) {
  return create(layout, [&] { return qdp_layout(of(lattice)); });
}
trefoil_status trefoil_layout_milc(trefoil_layout** layout, const trefoil_lattice* lattice) {
  return create(layout, [&] { return milc_layout(of(lattice)); });
}
trefoil_status trefoil_layout_tmlqcd(trefoil_layout** layout, const trefoil_lattice* lattice, const double* theta) {
  return create(layout, [&] { return tmlqcd_layout(of(lattice), {*given(theta), theta[1], theta[2], theta[3]}); });
}
trefoil_status trefoil_layout_openqcd(trefoil_layout** layout, const trefoil_lattice* lattice, const int* ipt) {
  return create(layout, [&] { return openqcd_layout(of(lattice), {given(ipt), ipt + of(lattice).local_volume()}); });
}
void trefoil_layout_destroy(trefoil_layout* layout) { delete layout; }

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
void trefoil_momentum_destroy(trefoil_momentum* p) { delete p; }

trefoil_status trefoil_spinor_create(trefoil_spinor** psi, const trefoil_lattice* lattice, int parity) {
  return create(psi, [&] { return SpinorField<double>(of(lattice), {parity_from(parity)}); });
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
void trefoil_spinor_destroy(trefoil_spinor* psi) { delete psi; }

trefoil_quarks trefoil_default_quarks() {
  const DiracParameters defaults;
  trefoil_quarks quarks{};
  quarks.kappa = defaults.kappa;
  std::copy(defaults.theta.begin(), defaults.theta.end(), quarks.theta);
  quarks.theta_is_given = 1;
  return quarks;
}
trefoil_status trefoil_operator_create(trefoil_operator** m, const trefoil_gauge* u, const trefoil_quarks* quarks) {
  return create(m, [&] { return CloverDirac<double>(of(u), parameters_from(*given(quarks))); });
}
trefoil_status trefoil_operator_apply(trefoil_spinor* out, const trefoil_operator* m, const trefoil_spinor* in,
                                      int adjoint) {
  return guarded([&] { of(m).apply(of(out), of(in), adjoint != 0 ? Adjoint::yes : Adjoint::no); });
}
void trefoil_operator_destroy(trefoil_operator* m) { delete m; }

trefoil_status trefoil_multigrid_create(trefoil_multigrid** multigrid, const trefoil_operator* m,
                                        const trefoil_multigrid_options* options) {
  return create(multigrid, [&] { return Multigrid(of(m), options_from(options)); });
}
void trefoil_multigrid_destroy(trefoil_multigrid* multigrid) { delete multigrid; }

trefoil_status trefoil_solve_dirac(trefoil_spinor* x, const trefoil_operator* m, const trefoil_spinor* b,
                                   const trefoil_solver_options* solver, trefoil_report* report) {
  return guarded([&] {
    const SolverReport done = solve_dirac(of(x), of(m), of(b), options_from(solver));
    if (report != nullptr) *report = {done.iterations, done.residual, 0};
  });
}

trefoil_status trefoil_draw_pseudofermion(trefoil_spinor* phi, const trefoil_operator* m, uint64_t seed) {
  return guarded([&] { draw_pseudofermion(of(phi), of(m), seed); });
}

trefoil_status trefoil_two_flavour_force(trefoil_momentum* p, double coefficient, const trefoil_operator* m,
                                         const trefoil_spinor* phi, const trefoil_solver_options* solver,
                                         trefoil_report* report) {
  return guarded([&] {
    const ActionReport done =
        two_flavour_force(of(p), of(m), of(phi), {coefficient, Update::add, options_from(solver)});
    if (report != nullptr) *report = {done.solver.iterations, done.solver.residual, done.action};
  });
}
