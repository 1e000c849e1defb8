#include "arrays.hpp"

#include <fmt/format.h>

#include "runtime.hpp"

namespace trefoil::python {
namespace {

using Shape = std::vector<std::size_t>;

Shape block_shape(const Field& field) {
  const Coordinates& extents = field.lattice().local_extents();
  Shape shape(extents.rbegin(), extents.rend());
  for (const int size : field.site_shape()) shape.push_back(size);
  return shape;
}

template <class Given>
void require_shape(const Given& array, const Shape& wanted) {
  const Shape given(array.shape_ptr(), array.shape_ptr() + array.ndim());
  if (given == wanted) return;
  throw nb::value_error(fmt::format("the array has the shape ({}), but this rank's block of the field has ({})",
                                    fmt::join(given, ", "), fmt::join(wanted, ", "))
                            .c_str());
}

template <class Given>
bool is_contiguous(const Given& array) {
  std::int64_t stride = 1;
  for (std::size_t axis = array.ndim(); axis-- > 0; stride *= static_cast<std::int64_t>(array.shape(axis))) {
    if (array.shape(axis) > 1 && array.stride(axis) != stride) return false;
  }
  return reinterpret_cast<std::uintptr_t>(array.data()) % (array.itemsize() / 2) == 0;
}

template <class Given>
Residence residence_of(const Given& array) {
  const int type = array.device_type();
  if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) return Residence::host;
  const std::string backend = backend_name();
  const bool is_ours =
      (type == nb::device::cuda::value && backend == "Cuda") || (type == nb::device::rocm::value && backend == "HIP");
  if (is_ours && array.device_id() == gpu_index()) return Residence::device;
  throw nb::value_error(
      fmt::format("the array is on another device than Trefoil, whose backend is {}; see gpu_index()", backend)
          .c_str());
}

/// What nanobind is to read: the array's DLPack capsule, or else the object itself.
nb::object source_of(nb::handle object) {
  if (!nb::hasattr(object, "__dlpack_device__")) return nb::borrow(object);
  const int type = nb::cast<int>(object.attr("__dlpack_device__")()[0]);
  // The owner lets the GPU's default stream wait for its own work, and Kokkos' streams wait for that one.
  if (type == nb::device::cuda::value) return object.attr("__dlpack__")("stream"_a = 1);
  if (type == nb::device::rocm::value) return object.attr("__dlpack__")("stream"_a = 0);
  // NumPy before 2.1 cannot give a read-only array through DLPack, so it gives its buffer.
  return PyObject_CheckBuffer(object.ptr()) != 0 ? nb::borrow(object) : object.attr("__dlpack__")();
}

/// Checks the array, and calls `move(pointer, reals, layout, residence)`. `Given` is read-only or not.
template <class Given, class Move>
void with_array(const Field& field, nb::handle object, const Move& move) {
  Given array;
  Residence residence{};
  on_all_ranks(field.lattice().communicator(), [&] {
    if (!nb::try_cast(source_of(object), array, /*convert=*/false) ||
        (array.dtype() != nb::dtype<std::complex<double>>() && array.dtype() != nb::dtype<std::complex<float>>())) {
      throw nb::type_error(Given::ReadOnly ? "this needs an array of complex128 or complex64"
                                           : "this needs a writable array of complex128 or complex64");
    }
    require_shape(array, block_shape(field));
    if (!is_contiguous(array)) throw nb::value_error("the array must be contiguous and aligned, in C order");
    residence = residence_of(array);
  });
  const ArrayLayout layout{SiteNumbering(field.lattice())};
  void* const data = const_cast<void*>(array.data());
  if (array.itemsize() == sizeof(std::complex<float>)) {
    move(static_cast<float*>(data), 2 * array.size(), layout, residence);
  } else {
    move(static_cast<double*>(data), 2 * array.size(), layout, residence);
  }
}

}  // namespace

void upload(Field& field, nb::handle values) {
  nb::ndarray<const std::complex<double>, nb::c_contig, nb::device::cpu> array;
  on_all_ranks(field.lattice().communicator(), [&] {
    const nb::module_ numpy = nb::module_::import_("numpy");
    const nb::object numbers =
        numpy.attr("asarray")(values).attr("astype")("complex128", "casting"_a = "same_kind", "copy"_a = false);
    array = nb::cast<decltype(array)>(numpy.attr("require")(numbers, "requirements"_a = "CA"));
    require_shape(array, block_shape(field));
  });
  field.upload({array.data(), array.size()});
}

Array<std::complex<double>> download(const Field& field) { return to_numpy(field.download(), block_shape(field)); }

void import_from(Field& field, nb::handle array) {
  with_array<nb::ndarray<nb::ro>>(field, array,
                                  [&](const auto* data, const auto&... rest) { import_array(field, data, rest...); });
}

void export_to(nb::handle array, const Field& field) {
  with_array<nb::ndarray<>>(field, array, [&](auto* data, std::size_t reals, const auto&... rest) {
    export_array(data, reals, field, rest...);
  });
}

}  // namespace trefoil::python
