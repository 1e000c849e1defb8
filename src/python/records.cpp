#include "records.hpp"

namespace trefoil::python {

std::string describe(nb::handle record) {
  std::string members;
  for (const nb::handle name : record.attr("_members")) {
    members += members.empty() ? "" : ", ";
    members += nb::cast<std::string>(name) + '=' + nb::repr(nb::getattr(record, name)).c_str();
  }
  return nb::cast<std::string>(record.type().attr("__name__")) + '(' + members + ')';
}

}  // namespace trefoil::python
