#include "trefoil/core/communicator.hpp"

#include <string>
#include <vector>

#include "core/binned_sum.hpp"
#include "core/collective.hpp"
#include "core/fail.hpp"
#include "core/kokkos.hpp"

namespace trefoil {
namespace {

using detail::BinnedSum;

bool mpi_is_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

void add_binned_sums(void* terms, void* totals, int* count, MPI_Datatype*) {
  for (int i = 0; i < *count; ++i) static_cast<BinnedSum*>(totals)[i] += static_cast<const BinnedSum*>(terms)[i];
}

}  // namespace

struct detail::CommunicatorState {
  explicit CommunicatorState(MPI_Comm original) {
    MPI_Comm_dup(original, &comm);
    // Return codes of messages and reductions go unread, so a handler inherited from the caller must not hide them.
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
    MPI_Type_contiguous(sizeof(BinnedSum) / sizeof(std::int64_t), MPI_INT64_T, &binned_type);
    MPI_Type_commit(&binned_type);
    MPI_Op_create(add_binned_sums, /*commute=*/1, &binned_addition);
  }
  CommunicatorState(const CommunicatorState&) = delete;
  CommunicatorState& operator=(const CommunicatorState&) = delete;
  ~CommunicatorState() {
    if (!mpi_is_running()) return;
    MPI_Op_free(&binned_addition);
    MPI_Type_free(&binned_type);
    MPI_Comm_free(&comm);
  }

  std::shared_ptr<void> runtime = running_runtime().lock();
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Datatype binned_type = MPI_DATATYPE_NULL;
  MPI_Op binned_addition = MPI_OP_NULL;
  mutable Traffic traffic;
  mutable PretendedNetwork network;
};

Communicator::Communicator(MPI_Comm comm) {
  if (!mpi_is_running()) detail::fail("MPI is not running: create a trefoil::Runtime first");
  if (comm == MPI_COMM_NULL) detail::fail("the communicator is MPI_COMM_NULL");
  detail::require_instructions(comm);
  state_ = std::make_shared<detail::CommunicatorState>(comm);
}

MPI_Comm Communicator::handle() const { return state_->comm; }

Traffic Communicator::traffic() const { return state_->traffic; }

int Communicator::rank() const {
  int rank = 0;
  MPI_Comm_rank(handle(), &rank);
  return rank;
}

int Communicator::size() const {
  int size = 0;
  MPI_Comm_size(handle(), &size);
  return size;
}

namespace detail {

std::weak_ptr<void>& running_runtime() {
  static std::weak_ptr<void> runtime;
  return runtime;
}

Traffic& traffic_of(const Communicator& comm) { return comm.state().traffic; }
PretendedNetwork& pretended_network(const Communicator& comm) { return comm.state().network; }

void count_reduction(const Communicator& comm) {
  ++traffic_of(comm).reductions;
  pretended_network(comm).reduce();
}

Communicator node_of(const Communicator& comm) {
  MPI_Comm split = MPI_COMM_NULL;
  MPI_Comm_split_type(comm.handle(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &split);
  Communicator node(split);
  MPI_Comm_free(&split);
  return node;
}

std::vector<std::string> from_each_rank(const Communicator& comm, const std::string& text) {
  std::vector<std::string> texts(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank) texts[rank] = from_rank(comm, rank, text);
  return texts;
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
  count_reduction(comm);
  MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm.handle());
  if (first == comm.size()) return;
  throw Error(from_rank(comm, first, message));
}

void require_finite(const Communicator& comm, std::string_view name, double value) {
  agree(comm, [&] { require_finite(name, value); });
}

std::uint64_t from_first_rank(const Communicator& comm, std::uint64_t value) {
  MPI_Bcast(&value, 1, MPI_UINT64_T, 0, comm.handle());
  return value;
}

bool any_rank(const Communicator& comm, bool condition) {
  int any = condition ? 1 : 0;
  count_reduction(comm);
  MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, comm.handle());
  return any != 0;
}

void sum_over_ranks(const Communicator& comm, std::span<double> values) {
  const auto count = static_cast<int>(values.size());
  count_reduction(comm);
  if (comm.size() <= 2) {  // two terms have only one sum
    MPI_Allreduce(MPI_IN_PLACE, values.data(), count, MPI_DOUBLE, MPI_SUM, comm.handle());
    return;
  }
  std::vector<BinnedSum> sums(values.begin(), values.end());
  MPI_Allreduce(MPI_IN_PLACE, sums.data(), count, comm.state().binned_type, comm.state().binned_addition,
                comm.handle());
  for (int i = 0; i < count; ++i) values[i] = sums[i].value();
}

void max_over_ranks(const Communicator& comm, std::span<double> values) {
  count_reduction(comm);
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_MAX, comm.handle());
}

}  // namespace detail
}  // namespace trefoil
