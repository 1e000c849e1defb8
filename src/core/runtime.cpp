#include "trefoil/core/runtime.hpp"

#include "core/collective.hpp"
#include "core/kokkos.hpp"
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
    // Some networks choose their adapter in MPI_Init, by the GPU in use. On a CPU, threads follow MPI's binding
    // instead.
    const bool kokkos_is_first = detail::kernel_build.gpu != detail::Gpu::none;
    if (kokkos_is_first) start_kokkos(argc, argv);
    int provided = 0;
    if (owns_mpi_) MPI_Init_thread(argc, argc != nullptr ? &argv : nullptr, MPI_THREAD_FUNNELED, &provided);
    try {
      detail::require_instructions(MPI_COMM_WORLD);
    } catch (const Error&) {
      if (owns_mpi_) MPI_Finalize();
      throw;
    }
    if (!kokkos_is_first) start_kokkos(argc, argv);
  }
  Started(const Started&) = delete;
  Started& operator=(const Started&) = delete;
  ~Started() {
    if (owns_kokkos_) detail::end_kokkos();
    kokkos_ended = owns_kokkos_;
    if (owns_mpi_) MPI_Finalize();
  }

 private:
  void start_kokkos(int* argc, char** argv) {
    owns_kokkos_ = !detail::kokkos_is_running();
    if (owns_kokkos_) detail::start_kokkos(argc, argv);
  }

  bool owns_mpi_ = false;
  bool owns_kokkos_ = false;
};

Communicator start(int* argc, char** argv) {
  std::shared_ptr<void> started = detail::running_runtime().lock();
  if (!started) detail::running_runtime() = started = std::make_shared<Started>(argc, argv);
  return Communicator(MPI_COMM_WORLD);
}

}  // namespace

Runtime::Runtime() : world_(start(nullptr, nullptr)) {}

Runtime::Runtime(int& argc, char** argv) : world_(start(&argc, argv)) {}

}  // namespace trefoil
