# Only the kernels see Kokkos, so only they go through nvcc. Everything else, users' programs too, is plain C++.

add_library(trefoil_internal INTERFACE)
target_include_directories(trefoil_internal INTERFACE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(trefoil_internal INTERFACE MPI::MPI_CXX)

add_library(trefoil_kernels OBJECT
  core/device.cpp
  core/region.cpp
  core/runtime.cpp
  force/link_force.cpp
  force/pair_force.cpp
  force/site_force.cpp
  field/blas.cpp
  field/convert.cpp
  field/halo.cpp
  field/linear_algebra.cpp
  field/link_survey.cpp
  field/random.cpp
  field/time_slices.cpp
  solver/bicgstab_kernels.cpp
  solver/cg_kernels.cpp
  gauge/covariant_sum.cpp
  gauge/field_strength.cpp
  gauge/heatbath.cpp
  gauge/loops.cpp
  gauge/smearing.cpp
  gauge/observables.cpp
  gauge/update.cpp
  hmc/action_sum.cpp
  hmc/gauge_kernels.cpp
  hmc/link_kernels.cpp
  hmc/stout_force.cpp
  io/array_kernels.cpp
  multigrid/apply.cpp
  multigrid/coarsen_dirac.cpp
  multigrid/coarsen_stencil.cpp
  multigrid/galerkin.cpp
  multigrid/invert.cpp
  multigrid/orthonormalise.cpp
  multigrid/rearrange.cpp
  multigrid/restrict.cpp
  multigrid/vectors.cpp
  dirac/site_kernels.cpp)
foreach(real double float Fixed16)
  set(links link12 link18)
  if(real STREQUAL Fixed16)
    set(links link12 link8)
  endif()
  foreach(link IN LISTS links)
    configure_file(dirac/hop.cpp.in dirac/hop_${real}_${link}.cpp @ONLY)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/dirac/hop_${real}_${link}.cpp)
    target_sources(trefoil_kernels PRIVATE ${source})
    set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endforeach()
endforeach()
target_include_directories(trefoil_kernels SYSTEM PRIVATE ${Random123_INCLUDE_DIR})
target_link_libraries(trefoil_kernels PRIVATE trefoil_internal Kokkos::kokkos Kokkos::kokkoskernels)
if(NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP AND NOT Kokkos_ENABLE_SYCL)
  if(TREFOIL_SIMD)
    target_compile_definitions(trefoil_kernels PRIVATE TREFOIL_SIMD)
  endif()
  # Where GCC 12 vectorises the remainder of a loop, it can assume an alignment that a local array does not have. With
  # AVX-512, multigrid's tile products crash on that.
  target_compile_options(trefoil_kernels PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=vect-epilogues-nomask=0>)
endif()
if(Kokkos_ENABLE_CUDA)
  # Kokkos redirects these files to nvcc only if no launcher, such as ccache, stands before the compiler.
  set_target_properties(trefoil_kernels PROPERTIES CXX_COMPILER_LAUNCHER "")
endif()
compile_together(trefoil_kernels 7)

add_library(trefoil_host OBJECT
  core/communicator.cpp
  lattice/exchange.cpp
  lattice/halo_plan.cpp
  lattice/lattice.cpp
  lattice/rank_grid.cpp
  field/field.cpp
  field/field_use.cpp
  field/host_array.cpp
  field/propagator.cpp
  field/seed.cpp
  field/storage.cpp
  solver/bicgstab.cpp
  solver/cg.cpp
  solver/every_slice.cpp
  solver/gcr.cpp
  solver/history.cpp
  solver/multi_shift.cpp
  solver/reliable_updates.cpp
  solver/solve.cpp
  solver/system.cpp
  gauge/covariant.cpp
  gauge/diagnosis.cpp
  gauge/folded_boundary.cpp
  io/array_layout.cpp
  io/arrays.cpp
  io/read_block.cpp
  io/write_blocks.cpp
  io/checksum.cpp
  io/input_file.cpp
  io/text.cpp
  io/gauge_file.cpp
  io/item_map.cpp
  io/layout.cpp
  io/lime.cpp
  io/milc.cpp
  io/nersc.cpp
  io/npy.cpp
  io/vector_file.cpp
  io/openqcd.cpp
  io/recognise.cpp
  io/write_gauge.cpp
  io/write_lime.cpp
  dirac/clover_dirac.cpp
  dirac/derived.cpp
  dirac/solve.cpp
  dirac/state.cpp
  multigrid/checks.cpp
  multigrid/coarse_field.cpp
  multigrid/coarse_operator.cpp
  multigrid/cycle.cpp
  multigrid/grid.cpp
  multigrid/hierarchy.cpp
  multigrid/matrices.cpp
  multigrid/multigrid.cpp
  multigrid/null_vectors.cpp
  multigrid/plan.cpp
  multigrid/replica.cpp
  multigrid/transfer.cpp
  hmc/force_accumulator.cpp
  hmc/gauge_action.cpp
  hmc/hmc.cpp
  hmc/integrator.cpp
  hmc/one_flavour.cpp
  hmc/rational.cpp
  hmc/smeared_links.cpp
  hmc/start_seed.cpp
  hmc/spectrum.cpp
  hmc/two_flavours.cpp
  force/check.cpp
  force/force_sum.cpp
  force/pieces.cpp
  force/pseudofermion.cpp)
target_include_directories(trefoil_host SYSTEM PRIVATE ${Random123_INCLUDE_DIR})
target_link_libraries(trefoil_host PRIVATE trefoil_internal fmt::fmt ZLIB::ZLIB)
compile_together(trefoil_host 25)

set_target_properties(trefoil_kernels trefoil_host PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_library(trefoil $<TARGET_OBJECTS:trefoil_kernels> $<TARGET_OBJECTS:trefoil_host>)
add_library(Trefoil::trefoil ALIAS trefoil)
target_compile_features(trefoil PUBLIC cxx_std_20)
configure_file(../cmake/version.h.in ${PROJECT_BINARY_DIR}/include/trefoil/version.h)
target_include_directories(trefoil PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
# Option structs may grow with each minor version, so programs are then compiled anew.
set_target_properties(trefoil PROPERTIES VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(trefoil PUBLIC MPI::MPI_CXX PRIVATE Kokkos::kokkoskernels Kokkos::kokkos fmt::fmt ZLIB::ZLIB)

add_subdirectory(ensemble)
add_subdirectory(c)
