#include "trefoil/core/communicator.hpp"

#include <string>

#include "core/collective.hpp"
#include "core/fail.hpp"

namespace trefoil {
namespace {

bool mpi_is_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

}  // namespace

Communicator::Communicator(MPI_Comm comm) {
  if (!mpi_is_running()) detail::fail("MPI is not running: create a trefoil::Runtime first");
  if (comm == MPI_COMM_NULL) detail::fail("the communicator is MPI_COMM_NULL");
  MPI_Comm duplicate = MPI_COMM_NULL;
  MPI_Comm_dup(comm, &duplicate);
  // Return codes of messages and reductions go unread, so a handler inherited from the caller must not hide them.
  MPI_Comm_set_errhandler(duplicate, MPI_ERRORS_ARE_FATAL);
  comm_ =
      std::shared_ptr<MPI_Comm>(new MPI_Comm(duplicate), [runtime = detail::running_runtime().lock()](MPI_Comm* owned) {
        if (mpi_is_running()) MPI_Comm_free(owned);
        delete owned;
      });
}

int Communicator::rank() const {
  int rank = 0;
  MPI_Comm_rank(*comm_, &rank);
  return rank;
}

int Communicator::size() const {
  int size = 0;
  MPI_Comm_size(*comm_, &size);
  return size;
}

namespace detail {

std::weak_ptr<void>& running_runtime() {
  static std::weak_ptr<void> runtime;
  return runtime;
}

std::string from_rank(const Communicator& comm, int root, std::string text) {
  auto size = static_cast<int>(text.size());
  MPI_Bcast(&size, 1, MPI_INT, root, comm.handle());
  text.resize(size);
  MPI_Bcast(text.data(), size, MPI_CHAR, root, comm.handle());
  return text;
}

void agree(const Communicator& comm, const std::function<void()>& work) {
  std::string message;
  int first = comm.size();
  try {
    work();
  } catch (const std::exception& error) {
    message = error.what();
    first = comm.rank();
  }
  MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm.handle());
  if (first == comm.size()) return;
  throw Error(from_rank(comm, first, message));
}

void require_finite(const Communicator& comm, std::string_view name, double value) {
  agree(comm, [&] { require_finite(name, value); });
}

void all_reduce(const Communicator& comm, std::span<double> values, MPI_Op operation) {
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, operation, comm.handle());
}

}  // namespace detail
}  // namespace trefoil
