find_package(benchmark REQUIRED)

add_executable(perf_tests force.cpp harness.cpp main.cpp mass_scan.cpp multigrid.cpp network.cpp operators.cpp
  production.cpp solvers.cpp timeline.cpp trajectory.cpp variants.cpp)
target_link_libraries(perf_tests PRIVATE Trefoil::trefoil trefoil_internal benchmark::benchmark)
compile_together(perf_tests 12)
if(TREFOIL_TIMELINE)
  find_package(CUDAToolkit 13 REQUIRED)
  target_link_libraries(perf_tests PRIVATE CUDA::cupti)
  set_source_files_properties(timeline.cpp PROPERTIES COMPILE_DEFINITIONS TREFOIL_TIMELINE)
endif()

if(TREFOIL_BUILD_TESTS)
  # Only that every row runs, on two ranks; it judges no time.
  add_test(NAME perf_tests/run COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 ${MPIEXEC_PREFLAGS}
    $<TARGET_FILE:perf_tests> --extents 8,8,8,8 --ranks 1,2,1,1 --sweeps 1 --kappa 0.1
    --benchmark_min_time=0.001)
  set_tests_properties(perf_tests/run PROPERTIES PROCESSORS 2 TIMEOUT 600)

  function(has_matplotlib result candidate)
    execute_process(COMMAND ${candidate} -c "import matplotlib" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    if(NOT status EQUAL 0)
      set(${result} FALSE PARENT_SCOPE)
    endif()
  endfunction()
  find_program(TREFOIL_PLOT_PYTHON python3 VALIDATOR has_matplotlib DOC "Python 3 with matplotlib, for the tools' test")
  if(TREFOIL_PLOT_PYTHON)
    list(JOIN MPIEXEC_PREFLAGS " " preflags)
    add_test(NAME perf_tests/tools
      COMMAND ${TREFOIL_PLOT_PYTHON} -B ${PROJECT_SOURCE_DIR}/unit_tests/tools/test_tools.py)
    set_tests_properties(perf_tests/tools PROPERTIES PROCESSORS 2 TIMEOUT 600 ENVIRONMENT
      "PERF_TESTS=$<TARGET_FILE:perf_tests>;MPIEXEC=${MPIEXEC_EXECUTABLE} ${preflags}")
  else()
    message(WARNING "No python3 has matplotlib, so the plotting tools are not tested")
  endif()
endif()
