#include "trefoil/core/runtime.hpp"

#include <Kokkos_Core.hpp>

#include "core/collective.hpp"
#include "trefoil/core/error.hpp"

namespace trefoil {
namespace {

bool kokkos_ended = false;

class Started {
 public:
  Started(int* argc, char** argv) {
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (ended != 0) throw Error("MPI has been finalised and cannot start again: keep one Runtime for the whole run");
    if (kokkos_ended) {
      throw Error("Kokkos has been finalised and cannot start again: keep one Runtime for the whole run");
    }
    owns_mpi_ = started == 0;
    int provided = 0;
    if (owns_mpi_) MPI_Init_thread(argc, argc != nullptr ? &argv : nullptr, MPI_THREAD_FUNNELED, &provided);
    if (owns_kokkos_ && argc != nullptr) Kokkos::initialize(*argc, argv);
    if (owns_kokkos_ && argc == nullptr) Kokkos::initialize();
  }
  Started(const Started&) = delete;
  Started& operator=(const Started&) = delete;
  ~Started() {
    if (owns_kokkos_) Kokkos::finalize();
    kokkos_ended = owns_kokkos_;
    if (owns_mpi_) MPI_Finalize();
  }

 private:
  bool owns_mpi_ = false;
  bool owns_kokkos_ = !Kokkos::is_initialized();
};

Communicator start(int* argc, char** argv) {
  std::shared_ptr<void> started = detail::running_runtime().lock();
  if (!started) detail::running_runtime() = started = std::make_shared<Started>(argc, argv);
  return Communicator(MPI_COMM_WORLD);
}

}  // namespace

Runtime::Runtime() : world_(start(nullptr, nullptr)) {}

Runtime::Runtime(int& argc, char** argv) : world_(start(&argc, argv)) {}

std::string backend_name() { return Kokkos::DefaultExecutionSpace::name(); }

}  // namespace trefoil
