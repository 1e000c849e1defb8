# Only the kernels see Kokkos, so only they go through nvcc. Everything else, users' programs too, is plain C++.

add_library(trefoil_internal INTERFACE)
target_include_directories(trefoil_internal INTERFACE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(trefoil_internal INTERFACE MPI::MPI_CXX)

add_library(trefoil_kernels OBJECT
  core/kokkos.cpp
  exec/device.cpp
  exec/region.cpp
  dense/invert.cpp
  dense/tile_product.cpp
  field/convert.cpp
  field/gram.cpp
  field/halo.cpp
  field/linear_algebra.cpp
  field/link_survey.cpp
  field/random.cpp
  field/round_matrices.cpp
  field/time_slices.cpp
  field/vectors.cpp
  solver/bicgstab_kernels.cpp
  solver/cg_kernels.cpp
  gauge/action.cpp
  gauge/covariant_sum.cpp
  gauge/field_strength.cpp
  gauge/flow_kernels.cpp
  gauge/heatbath.cpp
  gauge/loops.cpp
  gauge/observables.cpp
  gauge/smearing.cpp
  gauge/stout_force.cpp
  gauge/update.cpp
  interop/array_kernels.cpp
  dirac/doublet.cpp
  dirac/exponential.cpp
  dirac/site_kernels.cpp
  force/exponential_force.cpp
  force/link_force.cpp
  force/pair_faces.cpp
  force/pair_force.cpp
  force/site_force.cpp
  coarse/apply.cpp
  coarse/coarsen_dirac.cpp
  coarse/coarsen_stencil.cpp
  coarse/galerkin.cpp
  coarse/orthonormalise.cpp
  coarse/precondition.cpp
  coarse/rearrange.cpp
  coarse/restrict.cpp
  hmc/action_sum.cpp
  hmc/link_kernels.cpp
  measure/kernels.cpp)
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
  target_compile_options(trefoil_kernels PRIVATE ${processor_flags})
  # Where GCC 12 vectorises the remainder of a loop, it can assume an alignment that a local array does not have. With
  # AVX-512, multigrid's tile products crash on that.
  target_compile_options(trefoil_kernels PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=vect-epilogues-nomask=0>)
  # By default, GCC keeps a matrix of packs in memory and copies it whole. This lets it treat each pack as a variable.
  target_compile_options(trefoil_kernels PRIVATE
    $<$<CXX_COMPILER_ID:GNU>:--param=sra-max-scalarization-size-Ospeed=16384>)
endif()
if(Kokkos_ENABLE_CUDA)
  # Kokkos redirects these files to nvcc only if no launcher, such as ccache, stands before the compiler.
  set_target_properties(trefoil_kernels PROPERTIES CXX_COMPILER_LAUNCHER "")
endif()
compile_together(trefoil_kernels 7)

add_library(trefoil_host OBJECT
  core/build.cpp
  core/communicator.cpp
  core/runtime.cpp
  exec/cgroup.cpp
  exec/gpus.cpp
  lattice/boundary.cpp
  lattice/coarse_lattice.cpp
  lattice/exchange.cpp
  lattice/grid.cpp
  lattice/halo_plan.cpp
  lattice/lattice.cpp
  lattice/rank_grid.cpp
  field/checks.cpp
  field/field.cpp
  field/field_use.cpp
  field/fields.cpp
  field/host_copy.cpp
  field/seed.cpp
  field/storage.cpp
  field/user_views.cpp
  solver/bicgstab.cpp
  solver/cg.cpp
  solver/eigenpairs.cpp
  solver/every_slice.cpp
  solver/gcr.cpp
  solver/gmres.cpp
  solver/history.cpp
  solver/multi_shift.cpp
  solver/operator.cpp
  solver/reliable_updates.cpp
  solver/solve.cpp
  solver/spectrum.cpp
  solver/system.cpp
  gauge/covariant.cpp
  gauge/diagnosis.cpp
  gauge/flow.cpp
  gauge/flow_scales.cpp
  gauge/folded_boundary.cpp
  gauge/smeared_links.cpp
  interop/array_layout.cpp
  interop/arrays.cpp
  interop/coarse_array.cpp
  interop/host_array.cpp
  interop/item_map.cpp
  io/checksum.cpp
  io/gauge_file.cpp
  io/input_file.cpp
  io/layout.cpp
  io/lime.cpp
  io/milc.cpp
  io/nersc.cpp
  io/npy.cpp
  io/openqcd.cpp
  io/read_block.cpp
  io/recognise.cpp
  io/slab_exchange.cpp
  io/text.cpp
  io/vector_file.cpp
  io/write_blocks.cpp
  io/write_gauge.cpp
  io/write_lime.cpp
  dirac/block_site_term.cpp
  dirac/clover_dirac.cpp
  dirac/derived.cpp
  dirac/dirac.cpp
  dirac/dirac_family.cpp
  dirac/doublet_site_term.cpp
  dirac/exponential_site_term.cpp
  dirac/hop_schedule.cpp
  dirac/schur.cpp
  dirac/site_term.cpp
  dirac/solve.cpp
  dirac/standard_site_term.cpp
  force/check.cpp
  force/force_sum.cpp
  force/pieces.cpp
  force/pseudofermion.cpp
  coarse/coarse_dirac.cpp
  coarse/coarse_operator.cpp
  coarse/transfer.cpp
  multigrid/cycle.cpp
  multigrid/hierarchy.cpp
  multigrid/joint_solve.cpp
  multigrid/multigrid.cpp
  multigrid/null_vectors.cpp
  multigrid/plan.cpp
  multigrid/replica.cpp
  multigrid/smoother.cpp
  hmc/fermion_term.cpp
  hmc/fixed_rational.cpp
  hmc/force_accumulator.cpp
  hmc/gauge_action.cpp
  hmc/hmc.cpp
  hmc/integrator.cpp
  hmc/level_plan.cpp
  hmc/one_flavour.cpp
  hmc/probe.cpp
  hmc/rational.cpp
  hmc/rational_fit.cpp
  hmc/rational_term.cpp
  hmc/solve_queue.cpp
  hmc/start_seed.cpp
  hmc/term_solver.cpp
  hmc/trials.cpp
  hmc/tune.cpp
  hmc/two_flavours.cpp
  measure/gaps.cpp
  measure/mesons.cpp
  measure/propagator.cpp
  measure/reweighting.cpp
  measure/sign.cpp
  measure/spectrum.cpp)
target_include_directories(trefoil_host SYSTEM PRIVATE ${Random123_INCLUDE_DIR})
target_link_libraries(trefoil_host PRIVATE trefoil_internal Eigen3::Eigen fmt::fmt ZLIB::ZLIB)
compile_together(trefoil_host 25)

set_target_properties(trefoil_kernels trefoil_host PROPERTIES POSITION_INDEPENDENT_CODE ON)
# Of an inline function the linker keeps the first copy, which should be one for any processor.
add_library(trefoil $<TARGET_OBJECTS:trefoil_host> $<TARGET_OBJECTS:trefoil_kernels>)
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
