# The target `manual`: docs/ and the declarations of C++, C and Python as one site, in manual/ of the build.
if(NOT TARGET reference OR NOT TARGET trefoil_python)
  return()
endif()

find_package(Python REQUIRED COMPONENTS Interpreter)
add_custom_target(manual COMMENT "Writing the manual" WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/python
  COMMAND Python::Interpreter -B -m sphinx -q -W --keep-going -c ${PROJECT_SOURCE_DIR}/docs/site
    -D breathe_projects.trefoil=${PROJECT_BINARY_DIR}/xml ${PROJECT_SOURCE_DIR}/docs ${PROJECT_BINARY_DIR}/manual)
add_dependencies(manual reference trefoil_python)
