# Kokkos::kokkos from Debian 12's libtrilinos-kokkos-dev, whose own package file names a folder that does not exist.

find_path(Kokkos_INCLUDE_DIR Kokkos_Core.hpp PATH_SUFFIXES trilinos)
find_library(Kokkos_LIBRARY trilinos_kokkoscore)
if(NOT Kokkos_INCLUDE_DIR OR NOT Kokkos_LIBRARY)
  message(FATAL_ERROR "Kokkos was not found. Set Kokkos_ROOT, or install Debian's libtrilinos-kokkos-dev.")
endif()

add_library(Kokkos::kokkos UNKNOWN IMPORTED GLOBAL)
set_target_properties(Kokkos::kokkos PROPERTIES
  IMPORTED_LOCATION ${Kokkos_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${Kokkos_INCLUDE_DIR})
set(Kokkos_DEVICES SERIAL)
