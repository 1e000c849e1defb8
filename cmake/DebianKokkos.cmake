# Kokkos and Kokkos-Kernels from Debian 12's Trilinos, whose own package files name a folder that does not exist.

find_path(Kokkos_INCLUDE_DIR Kokkos_Core.hpp PATH_SUFFIXES trilinos)
find_library(Kokkos_LIBRARY trilinos_kokkoscore)
find_file(KokkosKernels_HEADER KokkosBatched_LU_Decl.hpp HINTS ${Kokkos_INCLUDE_DIR})
if(NOT Kokkos_INCLUDE_DIR OR NOT Kokkos_LIBRARY OR NOT KokkosKernels_HEADER)
  message(FATAL_ERROR "Kokkos and Kokkos-Kernels were not found. Set Kokkos_ROOT, or install Debian's "
    "libtrilinos-kokkos-dev and libtrilinos-kokkos-kernels-dev.")
endif()

add_library(Kokkos::kokkos UNKNOWN IMPORTED GLOBAL)
set_target_properties(Kokkos::kokkos PROPERTIES
  IMPORTED_LOCATION ${Kokkos_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${Kokkos_INCLUDE_DIR})
# Only its templates are used.
add_library(Kokkos::kokkoskernels INTERFACE IMPORTED GLOBAL)
set(Kokkos_DEVICES SERIAL)
