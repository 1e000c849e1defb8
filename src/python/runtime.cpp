// MPI and Kokkos under Python: their start, their end, and exceptions that only some ranks have.
#include "runtime.hpp"

#include <cstdio>
#include <exception>
#include <numeric>
#include <thread>

#include "records.hpp"

namespace trefoil::python {
namespace {

std::optional<Runtime> runtime;
bool owns_mpi = false;
nb::handle error_type;

std::string mpi_library() {
  std::string text(1 << 16, '\0');  // more than any MPI writes, since it may not be the one of our header
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.substr(0, text.find_first_of({"\n\0", 2}));
}

/// One MPI's handles crash another. Open MPI's are pointers, and those of MPICH and its offspring are integers.
void require_own_mpi(const std::string& other) {
  const std::string own = mpi_library();
  const bool is_open_mpi = own.find("Open MPI") != std::string::npos;
  if (other.starts_with(own) && is_open_mpi == std::is_pointer_v<MPI_Comm>) return;
  throw Error("this process uses another MPI than Trefoil was built with. Build Trefoil and mpi4py with the same; " +
              ("the other is " + other.substr(0, other.find_first_of({"\n\0", 2}))));
}

/// It runs after the interpreter has destroyed all that it ever will.
void end_runtime() {
  runtime.reset();
  int ended = 0;
  MPI_Finalized(&ended);
  if (owns_mpi && ended == 0) MPI_Finalize();
}

/// Ending MPI waits for the other ranks, which may be waiting for this one.
void abort_after_exception() {
  const nb::module_ sys = nb::module_::import_("sys");
  if (!nb::hasattr(sys, "last_value") || nb::hasattr(sys, "ps1") || runtime->world().size() == 1) return;
  for (const char* stream : {"stdout", "stderr"}) sys.attr(stream).attr("flush")();
  MPI_Abort(MPI_COMM_WORLD, 1);
}

const Communicator& world() {
  if (runtime) return runtime->world();
  require_own_mpi(mpi_library());
  int started = 0;
  MPI_Initialized(&started);
  runtime.emplace();
  owns_mpi = started == 0;
  Py_AtExit(end_runtime);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(abort_after_exception));
  return runtime->world();
}

/// Where ranks differ, the last of these counts.
enum Outcome { fine, library_error, other_exception, interrupted };

/// A rank that has raised may have skipped a collective call, in which the others then wait for ever.
void wait_for_others(MPI_Request& request, const std::string& failure) {
  constexpr double patience = 60;
  const double begun = MPI_Wtime();
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0; std::this_thread::yield()) {
    if (failure.empty() || MPI_Wtime() - begun < patience) continue;
    std::fprintf(stderr, "%s\nThe other ranks did not learn of this exception, so the job ends.\n", failure.c_str());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

}  // namespace

Communicator communicator_of(nb::handle comm) {
  if (comm.is_none()) return world();
  if (nb::isinstance<Communicator>(comm)) return nb::cast<Communicator>(comm);
  const nb::object mpi = nb::module_::import_("sys").attr("modules").attr("get")("mpi4py.MPI");
  if (mpi.is_none() || !nb::isinstance(comm, mpi.attr("Intracomm")) || !nb::bool_(comm))
    throw nb::type_error("comm must be None, a Communicator, or an intracommunicator of mpi4py that is not null");
  require_own_mpi(nb::cast<std::string>(mpi.attr("Get_library_version")()));
  world();
  return Communicator(MPI_Comm_f2c(nb::cast<MPI_Fint>(comm.attr("py2f")())));
}

double sum_over_ranks(const Communicator& comm, double term) {
  std::vector<double> terms(comm.size());
  MPI_Allgather(&term, 1, MPI_DOUBLE, terms.data(), 1, MPI_DOUBLE, comm.handle());
  return std::accumulate(terms.begin(), terms.end(), 0.0);
}

void on_all_ranks(const Communicator& comm, const std::function<void()>& work) {
  std::array<int, 2> worst{fine, comm.rank()};  // and the first rank that has it
  std::exception_ptr own;
  std::string text;
  try {
    work();
  } catch (const nb::python_error& error) {
    worst[0] = error.matches(error_type)                ? library_error
               : error.matches(PyExc_KeyboardInterrupt) ? interrupted
                                                        : other_exception;
    if (error.value()) text = nb::str(error.value()).c_str();  // Ctrl-C has none
    if (worst[0] != library_error) text = nb::type_name(error.type()).c_str() + (": " + text);
    own = std::current_exception();
  } catch (const std::exception& error) {
    worst[0] = dynamic_cast<const Error*>(&error) != nullptr ? library_error : other_exception;
    text = error.what();
    own = std::current_exception();
  }
  const int outcome = worst[0];
  if (comm.size() > 1) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, worst.data(), 1, MPI_2INT, MPI_MAXLOC, comm.handle(), &request);
    wait_for_others(request, text);
  }
  if (worst[0] == fine) return;
  auto length = static_cast<int>(text.size());
  MPI_Bcast(&length, 1, MPI_INT, worst[1], comm.handle());
  text.resize(length);
  MPI_Bcast(text.data(), length, MPI_CHAR, worst[1], comm.handle());
  // The library recovers from some of its own errors, and must do so on all ranks alike.
  if (worst[0] == library_error) throw Error(text);
  if (outcome == worst[0]) std::rethrow_exception(own);
  PyErr_Format(worst[0] == interrupted ? PyExc_KeyboardInterrupt : error_type.ptr(), "on rank %d: %s", worst[1],
               text.c_str());
  throw nb::python_error();
}

void bind_runtime(nb::module_& module) {
  error_type = nb::exception<Error>(module, "Error", PyExc_RuntimeError);
  error_type.attr("__doc__") = "A failure that the library has found. It is raised on every rank, and names the cause.";

  nb::class_<Communicator>(module, "Communicator", "A group of ranks.")
      .def(
          "__init__", [](Communicator* self, nb::handle comm) { new (self) Communicator(communicator_of(comm)); },
          "comm"_a, "From a communicator of mpi4py. Trefoil's messages never meet yours.")
      .def_prop_ro("rank", &Communicator::rank, "This process's, from 0.")
      .def_prop_ro("size", &Communicator::size, "The number of ranks.")
      .def("sum", sum_over_ranks, "term"_a, "The sum of a real number over the ranks.");
  module.def("world", world, "All ranks of the job. The first call starts MPI and Kokkos, and all ranks must make it.");

  bind_record<BuildInfo>(module, "BuildInfo", "What this build computes with.",
                         Member{"backend", &BuildInfo::backend, "The execution space of Kokkos, such as Cuda."},
                         Member{"kokkos_version", &BuildInfo::kokkos_version, "Such as 4.6.1."},
                         Member{"on_gpu", &BuildInfo::on_gpu, "Whether kernels run apart from the host."},
                         Member{"vector_bits", &BuildInfo::vector_bits, "The width of a CPU's vectors, or 0."},
                         Member{"instructions", &BuildInfo::instructions, "The extensions of x86-64 that it needs."});
  module.def("build_info", build_info, "Describes the build, without starting MPI or Kokkos.");
}

}  // namespace trefoil::python
