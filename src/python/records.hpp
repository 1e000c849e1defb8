// The library's small structs in Python. Options become keyword arguments, whose defaults are read from the struct
// itself, so that they cannot differ from those of C++.
#pragma once

#include <string>
#include <tuple>

#include "binding.hpp"

namespace trefoil::python {

template <class Struct, class V>
struct Member {
  using Value = V;
  const char* name;
  V Struct::*pointer;
  const char* doc;
};
template <class Struct, class V>
Member(const char*, V Struct::*, const char*) -> Member<Struct, V>;

/// Specialised for each struct of options, with its `name`, and a tuple of its `members`.
template <class T>
struct Options;

/// Lets Ctrl-C stop the solves, and makes the options own their multigrid.
void make_safe(SolverOptions& options);

/// The same for any solver options within.
template <class T>
void make_safe([[maybe_unused]] T& value) {
  if constexpr (requires { Options<T>::members; })
    std::apply([&](const auto&... member) { (make_safe(value.*member.pointer), ...); }, Options<T>::members);
}

template <class T, class Struct, class Value>
auto keyword(const Member<Struct, Value>& member) {
  Value value = T{}.*member.pointer;
  make_safe(value);
  nb::arg name(member.name);
  if constexpr (requires { Options<Value>::members; }) name.sig("...");  // too long to show in a signature
  // Otherwise any integer would do, and True would stand for the second value.
  if constexpr (std::is_enum_v<Value> || std::is_same_v<Value, std::optional<GaugeFormat>>) name.noconvert();
  return name = std::move(value);
}

/// Defines a function whose first parameter is a struct of options. In Python its members follow the other arguments,
/// as keywords.
template <class Scope, class Result, class Given, class... Argument, class... Name>
void def_with_options(Scope& scope, const char* name, Result (*function)(Given, Argument...), const char* doc,
                      const Name&... names) {
  using T = std::remove_cvref_t<Given>;
  const std::string text =
      std::string(doc) + (*doc != 0 ? "\n\nThe keywords are those of `" : "See `") + Options<T>::name + "`.";
  const auto define = [&]<class... M>(const M&... member) {
    const auto with_keywords = [function, member...](Argument... arguments, typename M::Value... values) -> Result {
      T options{};
      ((options.*member.pointer = std::move(values)), ...);
      if constexpr (std::is_same_v<T, SolverOptions>) make_safe(options);
      return function(std::move(options), std::forward<Argument>(arguments)...);
    };
    scope.def(name, with_keywords, names..., nb::kw_only(), keyword<T>(member)..., text.c_str());
  };
  std::apply(define, Options<T>::members);
}

template <class T, class Struct, class Value>
void def_member(nb::class_<T>& type, const Member<Struct, Value>& member) {
  const auto get = [pointer = member.pointer](const T& record) {
    if constexpr (std::is_same_v<Value, std::vector<double>>) {
      return to_numpy(record.*pointer);
    } else if constexpr (requires(Value list) { list.shrink_to_fit(); } && !std::is_same_v<Value, std::string>) {
      // A list would seem to take changes.
      return nb::typed<nb::tuple, typename Value::value_type, nb::ellipsis>(
          nb::tuple(nb::cast(Value(record.*pointer))));
    } else {
      return record.*pointer;
    }
  };
  type.def_prop_ro(member.name, get, nb::rv_policy::copy, member.doc);
}

/// As Python would make it, such as `SolverReport(iterations=3, residual=0.1)`.
std::string describe(nb::handle record);

/// A struct whose members can be read. Lists of reals are NumPy arrays.
template <class T, class... M>
nb::class_<T> bind_record(nb::module_& module, const char* name, const char* doc, const M&... member) {
  nb::class_<T> type(module, name, doc);
  (def_member(type, member), ...);
  type.attr("_members") = nb::make_tuple(member.name...);
  type.def("__repr__", describe);
  return type;
}

/// One that can also be made from keywords.
template <class T>
nb::class_<T> bind_options(nb::module_& module, const char* doc) {
  const auto bind = [&](const auto&... member) { return bind_record<T>(module, Options<T>::name, doc, member...); };
  nb::class_<T> type = std::apply(bind, Options<T>::members);
  def_with_options(
      type, "__init__", +[](T options, T* self) { new (self) T(std::move(options)); }, "");
  return type;
}

}  // namespace trefoil::python
