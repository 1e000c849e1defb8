// For C++ interfaces that a Python class implements.
#pragma once

#include "binding.hpp"

namespace trefoil::python {

/// Calls the method of the Python object that `self` is a part of.
template <class Interface, class... Argument>
nb::object call_method(const Interface& self, const char* name, Argument&&... arguments) {
  return nb::find(self).attr(name)(std::forward<Argument>(arguments)...);
}

/// Python reaches a method of the base class only if the subclass lacks it. Passing the call on would never end.
template <class Adapter, class Interface>
Interface& built_in(Interface& self, const char* name) {
  if (dynamic_cast<const Adapter*>(&self) == nullptr) return self;
  PyErr_Format(PyExc_NotImplementedError, "%s must define %s", nb::inst_name(nb::find(self)).c_str(), name);
  throw nb::python_error();
}

}  // namespace trefoil::python
