find_package(GTest REQUIRED)

add_executable(unit_tests
  support/main.cpp
  support/plain_dirac.cpp
  support/reference_values.cpp
  support/support.cpp
  support/yielding_mpi.cpp
  core/sum_test.cpp
  exec/node_test.cpp
  algebra/algebra_test.cpp
  lattice/lattice_test.cpp
  field/field_test.cpp
  field/halo_test.cpp
  measure/mesons_test.cpp
  measure/propagator_test.cpp
  measure/sign_test.cpp
  lattice/sweep_test.cpp
  solver/eigenpairs_test.cpp
  solver/every_slice_test.cpp
  solver/operands_test.cpp
  solver/solver_test.cpp
  gauge/boundary_test.cpp
  gauge/covariant_test.cpp
  gauge/flow_test.cpp
  gauge/paths_test.cpp
  gauge/gauge_test.cpp
  interop/arrays_test.cpp
  io/io_test.cpp
  dirac/dirac_test.cpp
  dirac/foreign_links_test.cpp
  dirac/schur_mu_test.cpp
  dirac/variants_test.cpp
  coarse/transfer_test.cpp
  coarse/coarse_operator_test.cpp
  coarse/coarsen_test.cpp
  multigrid/cycle_test.cpp
  multigrid/joint_solve_test.cpp
  multigrid/replica_test.cpp
  multigrid/solver_test.cpp
  multigrid/quenched_test.cpp
  force/force_test.cpp
  force/pieces_test.cpp
  force/state_test.cpp
  force/property_test.cpp
  c/driver_test.cpp
  c/interface_test.cpp
  hmc/composition_test.cpp
  hmc/level_plan_test.cpp
  hmc/modified_weights_test.cpp
  hmc/rational_test.cpp
  hmc/seed_test.cpp
  hmc/splits_test.cpp
  hmc/terms_test.cpp
  hmc/trajectory_test.cpp
  hmc/tune_test.cpp
  ensemble/chain_test.cpp
  ensemble/cheap_forces_test.cpp
  ensemble/estimate_test.cpp
  ensemble/time_limit_test.cpp
  ensemble/tune_pieces_test.cpp
  ensemble/tune_split_test.cpp
  full_size/hmc_test.cpp
  full_size/memory_test.cpp
  full_size/multigrid_test.cpp
  full_size/published_test.cpp
  full_size/solver_test.cpp
  full_size/state_test.cpp
  full_size/volume_test.cpp)
target_include_directories(unit_tests PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(unit_tests PRIVATE Trefoil::trefoil trefoil_internal GTest::gtest nlohmann_json::nlohmann_json)
target_include_directories(unit_tests SYSTEM PRIVATE ${Random123_INCLUDE_DIR})
# The tests spend their time in the library, and their own code compiles twice as fast this way.
target_compile_options(unit_tests PRIVATE -O1)
compile_together(unit_tests 15)

# The values are compiled in, so that the program runs anywhere.
file(READ support/reference_values.json reference_values)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS support/reference_values.json)
file(CONFIGURE OUTPUT reference_values.inc CONTENT "R\"(@reference_values@)\"\n" @ONLY)

set(TREFOIL_TEST_GRIDS "1,1,1,1;2,1,1,1;1,3,1,1;1,1,4,1;1,1,1,3;1,1,2,2;2,1,2,2" CACHE STRING
  "The rank grids on which the unit tests run; each must leave 4,6,8,12 even local extents")
function(add_unit_tests name grid filter)
  string(REPLACE "," "*" product ${grid})
  math(EXPR ranks ${product})
  add_test(NAME ${name}/${grid} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
    $<TARGET_FILE:unit_tests> ${grid} --gtest_filter=${filter})
  set_tests_properties(${name}/${grid} PROPERTIES PROCESSORS ${ranks})
endfunction()
foreach(grid IN LISTS TREFOIL_TEST_GRIDS)
  add_unit_tests(ranks ${grid} -*Quenched.*:FreshProcess.*)
endforeach()
foreach(grid 1,1,1,1 1,1,2,2 1,1,1,4)
  add_unit_tests(quenched ${grid} Quenched.Coarse*:Quenched.ThreeLevels*)
endforeach()
add_unit_tests(quenched 2,1,1,2 Quenched.AnyNumber*:Quenched.Aged*:Quenched.TheSpectrum*)
add_unit_tests(quenched 1,1,1,2 LargeQuenched.*)

option(TREFOIL_SLOW_TESTS "Run the tests that CI leaves out; two take over four minutes each on two cores" ON)
foreach(name ranks/2,1,2,2 quenched/1,1,1,2)
  if(TEST ${name} AND NOT TREFOIL_SLOW_TESTS)
    set_tests_properties(${name} PROPERTIES DISABLED ON)
  endif()
endforeach()
if(NOT TREFOIL_SLOW_TESTS)
  # The grids of three and four ranks then share the tests between them, so that each test meets one.
  set(shard 0)
  foreach(name ranks/1,3,1,1 ranks/1,1,4,1 ranks/1,1,1,3 ranks/1,1,2,2)
    if(TEST ${name})
      set_tests_properties(${name} PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=4;GTEST_SHARD_INDEX=${shard}")
    endif()
    math(EXPR shard "${shard} + 1")
  endforeach()
else()
  foreach(job hop shift laplacian single_hop rectangle_force clover_force)
    add_unit_tests(fresh/${job} 1,3,1,1 FreshProcess.*/${job})
    set_tests_properties(fresh/${job}/1,3,1,1 PROPERTIES FAIL_REGULAR_EXPRESSION " 0 tests")
  endforeach()
endif()

add_executable(runtime_test core/runtime_test.cpp)
target_link_libraries(runtime_test PRIVATE Trefoil::trefoil GTest::gtest_main)
add_test(NAME runtime COMMAND runtime_test)

add_executable(embedding_test core/embedding_test.cpp field/views_test.cpp support/yielding_mpi.cpp)
compile_together(embedding_test 3)
target_link_libraries(embedding_test PRIVATE Trefoil::kernels GTest::gtest)
add_test(NAME embedding COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4 ${MPIEXEC_PREFLAGS}
  $<TARGET_FILE:embedding_test>)
set_tests_properties(embedding PROPERTIES PROCESSORS 4)
if(Kokkos_ENABLE_CUDA)
  set_target_properties(embedding_test PROPERTIES CXX_COMPILER_LAUNCHER "") # as for the library's kernels
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_subdirectory(fuzz EXCLUDE_FROM_ALL)
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_test(NAME package COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DGENERATOR=${CMAKE_GENERATOR}
    -DCOMPILER=${CMAKE_CXX_COMPILER} "-DFLAGS=${CMAKE_CXX_FLAGS}" -P ${CMAKE_CURRENT_SOURCE_DIR}/package/run.cmake)
endif()

if(TARGET trefoil_command)
  function(has_numpy result candidate)
    execute_process(COMMAND ${candidate} -c "import numpy" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    if(NOT status EQUAL 0)
      set(${result} FALSE PARENT_SCOPE)
    endif()
  endfunction()
  find_program(TREFOIL_PYTHON python3 VALIDATOR has_numpy REQUIRED DOC "Python 3 with NumPy, for the command's tests")
  set(TREFOIL_SAMPLE_FILES ${PROJECT_SOURCE_DIR}/../shared/gauge CACHE PATH
    "A folder of real gauge files with a manifest.json; their test is skipped without it")

  add_library(command_faults MODULE cli/faults.cpp)
  target_link_libraries(command_faults PRIVATE ${CMAKE_DL_LIBS})
  add_library(command_yielding MODULE support/yielding_mpi.cpp)
  target_link_libraries(command_yielding PRIVATE MPI::MPI_CXX)
  list(JOIN MPIEXEC_PREFLAGS " " preflags)
  # The tests read standard error, where Kokkos would warn of more ranks than cores.
  set(environment TREFOIL=$<TARGET_FILE:trefoil_command> "MPIEXEC=${MPIEXEC_EXECUTABLE} ${preflags} ${MPIEXEC_NUMPROC_FLAG}"
    SAMPLES=${TREFOIL_SAMPLE_FILES} KOKKOS_DISABLE_WARNINGS=1 FAULTS=$<TARGET_FILE:command_faults>
    YIELDING=$<TARGET_FILE:command_yielding> SLOW_TESTS=$<BOOL:${TREFOIL_SLOW_TESTS}>)
  foreach(name files convert writes force solve check actions hmc tune measurements measured_chains run_folder jobs
      ensembles faults stored samples)
    add_test(NAME command/${name} COMMAND ${TREFOIL_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/cli/test_${name}.py)
    set_tests_properties(command/${name} PROPERTIES PROCESSORS 3 SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
  endforeach()
  # These spend most of their time on one rank.
  foreach(name files convert solve actions tune measurements measured_chains ensembles stored samples)
    set_tests_properties(command/${name} PROPERTIES PROCESSORS 1)
  endforeach()
endif()

if(TARGET trefoil_python)
  add_subdirectory(python)
endif()
