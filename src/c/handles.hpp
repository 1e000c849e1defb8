// What the files of the C interface share: its handles, and how an exception becomes a status.
#pragma once

#include <exception>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>

#include "trefoil/trefoil.h"
#include "trefoil/trefoil.hpp"

struct trefoil_runtime {
  trefoil::Runtime object;
};
struct trefoil_lattice {
  trefoil::Lattice object;
};
struct trefoil_layout {
  trefoil::ArrayLayout object;
};
struct trefoil_gauge {
  trefoil::GaugeField<double> object;
};
struct trefoil_momentum {
  trefoil::MomentumField<double> object;
};
struct trefoil_spinor {
  trefoil::SpinorField<double> object;
};
struct trefoil_smeared {
  trefoil::SmearedLinks object;
};
struct trefoil_operator {
  trefoil::CloverDirac<double> object;
  std::optional<trefoil::SmearedLinks> smeared{};
  mutable std::optional<trefoil::MomentumField<double>> force{};  ///< on the smeared links; made on first use
};
struct trefoil_multigrid {
  trefoil::Multigrid object;
};

namespace trefoil::c {

/// Keeps the text for `trefoil_message`, and returns the status.
trefoil_status failure(const char* text, trefoil_status status) noexcept;

template <class Work>
trefoil_status guarded(const Work& work) noexcept {
  try {
    work();
    return TREFOIL_OK;
  } catch (const Error& error) {
    return failure(error.what(), TREFOIL_FAILED);
  } catch (const std::exception& error) {
    return failure(error.what(), TREFOIL_FAILED_HERE);
  } catch (...) {
    return failure("an unknown exception", TREFOIL_FAILED_HERE);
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

inline Parity parity_from(int code) { return chosen("the parity", code, {Parity::even, Parity::odd, Parity::both}); }

inline Coordinates four(const int* x) { return {x[0], x[1], x[2], x[3]}; }

/// For a member that a struct which was only zeroed has left out.
template <class Number>
Number or_one(Number value) {
  return value == 0 ? 1 : value;
}

SolverOptions options_from(const trefoil_solver_options* solver);

}  // namespace trefoil::c
