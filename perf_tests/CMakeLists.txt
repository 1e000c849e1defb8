find_package(benchmark REQUIRED)

add_executable(perf_tests force.cpp harness.cpp main.cpp mass_scan.cpp multigrid.cpp operators.cpp solvers.cpp
  trajectory.cpp)
target_link_libraries(perf_tests PRIVATE Trefoil::trefoil trefoil_internal benchmark::benchmark)

if(TREFOIL_BUILD_TESTS)
  # Only that every row runs, on two ranks; it judges no time.
  add_test(NAME perf_tests/run COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 ${MPIEXEC_PREFLAGS}
    $<TARGET_FILE:perf_tests> --extents 8,8,8,8 --ranks 1,2,1,1 --sweeps 1 --kappa 0.1
    --benchmark_min_time=0.001)
  set_tests_properties(perf_tests/run PROPERTIES PROCESSORS 2 TIMEOUT 600)
endif()
