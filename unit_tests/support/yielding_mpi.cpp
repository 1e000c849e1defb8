// MPI waits by spinning, which is very slow with more ranks than cores. Through MPI's profiling interface, the calls
// that the library makes most give up their core while they wait.
#include <mpi.h>

#include <thread>

extern "C" {

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  for (int finished = 0;; std::this_thread::yield()) {
    const int code = PMPI_Testall(count, requests, &finished, statuses);
    if (finished != 0 || code != MPI_SUCCESS) return code;
  }
}

int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op operation, MPI_Comm comm) {
  MPI_Request request = MPI_REQUEST_NULL;
  const int code = PMPI_Iallreduce(from, to, count, type, operation, comm, &request);
  return code != MPI_SUCCESS ? code : MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
}

int MPI_Allgather(const void* from, int sent, MPI_Datatype sent_type, void* to, int count, MPI_Datatype type,
                  MPI_Comm comm) {
  MPI_Request request = MPI_REQUEST_NULL;
  const int code = PMPI_Iallgather(from, sent, sent_type, to, count, type, comm, &request);
  return code != MPI_SUCCESS ? code : MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
}
}
