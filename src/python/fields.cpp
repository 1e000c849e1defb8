#include "arrays.hpp"
#include "options.hpp"
#include "runtime.hpp"

namespace trefoil::python {
namespace {

template <class T>
nb::class_<T, Field> bind_field_kind(nb::module_& module, const char* name, const char* doc) {
  nb::class_<T, Field> type(module, name, doc);
  const auto copied = [](const T& field) { return T(field); };
  type.def("copy", copied, "A new field with the same values. Operators stay with this one.");
  type.def("__copy__", copied);
  type.def(
      "__deepcopy__", [](const T& field, nb::handle) { return T(field); }, "memo"_a);
  return type;
}

void bind_field_base(nb::module_& module) {
  nb::class_<Field>(module, "Field", "What all fields share. A field stays in the memory of the device.")
      .def_prop_ro("lattice", &Field::lattice, nb::rv_policy::copy, "The one that it is on.")
      .def_prop_ro("parity", &Field::parity, "The sites that it holds.")
      .def_prop_ro("site_shape", &Field::site_shape, "The shape of the complex array at each site.")
      .def("upload", upload, "values"_a.none(),
           "Sets the field from this rank's block, an array [t, z, y, x, ...] of any numbers and strides.\n\n"
           "Sites of a parity that the field lacks are ignored. Values that it cannot hold are refused.")
      .def("download", download, "This rank's block as a new NumPy array, with zeros on a parity that it lacks.");
  module.def("import_array", import_from, "field"_a, "array"_a.none(),
             "Sets links, momenta or spinors from a contiguous complex array, which may be on the GPU.\n\n"
             "Its shape is that of `Field.upload`.");
  module.def("export_array", export_to, "array"_a.none(), "field"_a,
             "Fills such an array, and returns when it is complete.");
  module.def(
      "gpu_index",
      [] {
        communicator_of(nb::none());
        return gpu_index();
      },
      "The GPU of this rank, as CuPy and PyTorch count them; -1 on a CPU.");
  module.def("copy", nb::overload_cast<Field&, const Field&>(copy), "to"_a, "source"_a,
             "to = source, for fields of one kind, lattice, parity and batch size.");
  module.def("set_zero", nb::overload_cast<Field&>(set_zero), "field"_a, "Sets a field other than links to zero.");
}

void bind_field_kinds(nb::module_& module) {
  nb::enum_<LinkFormat>(module, "LinkFormat", "How many reals store a link.")
      .value("reals18", LinkFormat::reals18)
      .value("reals12", LinkFormat::reals12)
      .value("reals8", LinkFormat::reals8);
  bind_options<GaugeOptions>(module, "How a `GaugeField` is stored.");
  auto links = bind_field_kind<Links>(module, "GaugeField", "Links U_mu(x), with the site shape [mu, 3, 3].");
  def_with_options(
      links, "__init__", +[](GaugeOptions o, Links* self, const Lattice& lattice) { new (self) Links(lattice, o); },
      "Unit links.", "lattice"_a);
  links.def_prop_ro("format", &Links::format, "How many reals store a link.");

  bind_field_kind<Momenta>(module, "MomentumField",
                           "A momentum or a force: a traceless anti-Hermitian matrix on each link, [mu, 3, 3].")
      .def(nb::init<const Lattice&>(), "lattice"_a, "Zero.");

  bind_options<SpinorOptions>(module, "How a `SpinorField` is stored.");
  auto spinors = bind_field_kind<Spinors>(
      module, "SpinorField", "Spinors in the DeGrand-Rossi basis: [spin, colour], after any member and flavour.");
  def_with_options(
      spinors, "__init__",
      +[](SpinorOptions o, Spinors* self, const Lattice& lattice) { new (self) Spinors(lattice, o); }, "Zero.",
      "lattice"_a);
  spinors
      .def("part", &Spinors::part, "parity"_a.noconvert(),
           "The sites of one parity. Writing to them writes to this field.")
      .def("member", &Spinors::member, "i"_a, "One member of the batch. Writing to it writes to this field.")
      .def_prop_ro("batch", &Spinors::batch, "The number of members.")
      .def_prop_ro("flavours", &Spinors::flavours, "Of each member.");
  bind_field_kind<SpinorField<float>>(module, "SingleSpinorField", "Multigrid's vectors, in single precision.");
}

void bind_linear_algebra(nb::module_& module) {
  using Number = std::complex<double>;
  module.def(
      "axpby", [](Spinors& y, Number a, const Spinors& x, Number b) { axpby(y, a, x, b); }, "y"_a, "a"_a, "x"_a, "b"_a,
      "y = a x + b y");
  module.def(
      "axpby", [](Momenta& y, double a, const Momenta& x, double b) { axpby(y, a, x, b); }, "y"_a, "a"_a, "x"_a, "b"_a);
  module.def(
      "inner_product", [](const Spinors& x, const Spinors& y) { return inner_product(x, y); }, "x"_a, "y"_a,
      "x^dagger y for spinors, and -sum tr(X Y) for momenta, over the whole lattice and any batch.");
  module.def(
      "inner_product", [](const Momenta& x, const Momenta& y) { return inner_product(x, y); }, "x"_a, "y"_a);
  module.def(
      "norm2", [](const Spinors& x) { return norm2(x); }, "x"_a,
      "The inner product with itself. For a momentum, that is the kinetic energy.");
  module.def(
      "norm2", [](const Momenta& x) { return norm2(x); }, "x"_a);
}

void bind_random_fields(nb::module_& module) {
  module.def(
      "draw_gaussian", [](Spinors& x, std::uint64_t seed) { draw_gaussian(x, seed); }, "x"_a, "seed"_a,
      "Draws x with the weight exp(-norm2(x)), the same on every rank grid.");
  module.def(
      "draw_gaussian", [](Momenta& x, std::uint64_t seed) { draw_gaussian(x, seed); }, "x"_a, "seed"_a);
  module.def(
      "draw_links",
      [](Links& u, double width, std::uint64_t seed) {
        draw_links(u, {width, seed});
      },
      "u"_a, nb::kw_only(), "width"_a, "seed"_a = RandomLinks{}.seed,
      "U = exp(width P), with a Gaussian P. The plaquette is 0.6 near the width 0.43.");
}

}  // namespace

void bind_fields(nb::module_& module) {
  bind_field_base(module);
  bind_field_kinds(module);
  bind_linear_algebra(module);
  bind_random_fields(module);
}

}  // namespace trefoil::python
