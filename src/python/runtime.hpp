#pragma once

#include <functional>

#include "binding.hpp"

namespace trefoil::python {

/// Of a `Communicator` or a communicator of mpi4py; for None, all ranks. The first call starts MPI and Kokkos.
Communicator communicator_of(nb::handle comm);

/// In the order of the ranks, so that all get the same bits.
double sum_over_ranks(const Communicator& comm, double term);

/// Runs Python code that may raise on some ranks alone, and then raises on all of them or on none.
void on_all_ranks(const Communicator& comm, const std::function<void()>& work);

}  // namespace trefoil::python
