# What the library itself needs. The command, the tests and the benchmarks find their own.

if(NOT TARGET Kokkos::kokkos)
  if(Kokkos_ROOT OR NOT "$ENV{Kokkos_ROOT}" STREQUAL "")
    find_package(Kokkos 3.5 CONFIG REQUIRED)
  else()
    # Asking for 3.5 passes over the package file of Debian's 3.4, which cannot be loaded.
    find_package(Kokkos 3.5 CONFIG QUIET)
    if(NOT Kokkos_FOUND)
      include(${CMAKE_CURRENT_LIST_DIR}/DebianKokkos.cmake)
    endif()
  endif()
endif()
message(STATUS "Trefoil computes on: ${Kokkos_DEVICES}")
if(TREFOIL_REQUIRE_CUDA AND NOT Kokkos_ENABLE_CUDA)
  message(FATAL_ERROR "This Kokkos has no CUDA backend. Set Kokkos_ROOT to one that has.")
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.0 REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)
find_path(Random123_INCLUDE_DIR Random123/philox.h REQUIRED)
