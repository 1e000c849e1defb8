find_package(Python REQUIRED COMPONENTS Interpreter)
list(APPEND environment PYTHONPATH=${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}/../cli)

foreach(ranks 1 2)
  add_test(NAME python/package/${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
    ${MPIEXEC_PREFLAGS} ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_package.py)
  set_tests_properties(python/package/${ranks} PROPERTIES PROCESSORS ${ranks} TIMEOUT 300
    ENVIRONMENT "${environment};SCRATCH=${CMAKE_CURRENT_BINARY_DIR}/scratch${ranks}")
endforeach()
add_test(NAME python/programs COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_programs.py)
set_tests_properties(python/programs PROPERTIES ENVIRONMENT "${environment}")
add_test(NAME lessons COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_lessons.py)
set_tests_properties(lessons PROPERTIES ENVIRONMENT "${environment};BUILD=${PROJECT_BINARY_DIR}")
