// What all files of the Python module share. Like the command, it sees only the library's public headers.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "trefoil/trefoil.hpp"

namespace trefoil::python {

namespace nb = nanobind;
using namespace nb::literals;

// Python has fields in double. Solvers still iterate in less precision.
using Links = GaugeField<double>;
using Momenta = MomentumField<double>;
using Spinors = SpinorField<double>;
using Dirac = CloverDirac<double>;
using Path = std::filesystem::path;

template <class T>
using Array = nb::ndarray<nb::numpy, T>;

/// A NumPy array that owns these values.
template <class T>
Array<T> to_numpy(std::vector<T> values, std::vector<std::size_t> shape = {}) {
  if (shape.empty()) shape = {values.size()};
  values.reserve(1);  // NumPy refuses a null pointer
  auto* const kept = new std::vector<T>(std::move(values));
  const nb::capsule owner(kept, [](void* gone) noexcept { delete static_cast<std::vector<T>*>(gone); });
  return {kept->data(), shape.size(), shape.data(), owner};
}

// In this order, since a default argument needs its type.
void bind_runtime(nb::module_& module);
void bind_lattice(nb::module_& module);
void bind_fields(nb::module_& module);
void bind_files(nb::module_& module);
void bind_gauge(nb::module_& module);
void bind_operators(nb::module_& module);
void bind_solvers(nb::module_& module);
void bind_forces(nb::module_& module);
void bind_term_interface(nb::module_& module);
void bind_terms(nb::module_& module);
void bind_hmc(nb::module_& module);
void bind_measurements(nb::module_& module);
void bind_chains(nb::module_& module);

}  // namespace trefoil::python
