# The package is put together in python/ of the build, from where it can be imported.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE of_this_python
  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind 2.5 CONFIG REQUIRED HINTS ${of_this_python})

nanobind_add_module(trefoil_python NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE
  arrays.cpp
  chains.cpp
  fields.cpp
  files.cpp
  forces.cpp
  gauge.cpp
  hmc.cpp
  lattice.cpp
  long_call.cpp
  measurements.cpp
  module.cpp
  operators.cpp
  records.cpp
  runtime.cpp
  solvers.cpp
  term_interface.cpp
  terms.cpp)
set(package ${PROJECT_BINARY_DIR}/python/trefoil)
set_target_properties(trefoil_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH_USE_LINK_PATH ON)
# The work is in the library, and the bindings compile slowly.
target_compile_options(trefoil_python PRIVATE $<IF:$<CONFIG:Debug>,-O0,-O1>)
target_compile_definitions(trefoil_python PRIVATE TREFOIL_VERSION="${PROJECT_VERSION}")
target_link_libraries(trefoil_python PRIVATE trefoil_pages Trefoil::trefoil fmt::fmt)
compile_together(trefoil_python 20)
# nanobind's own sources are not held to our warnings, nor given to the linter.
set_target_properties(nanobind-static PROPERTIES COMPILE_OPTIONS "-w;-fno-strict-aliasing" EXPORT_COMPILE_COMMANDS OFF)

foreach(name __init__.py _progress.py _run.py py.typed)
  configure_file(trefoil/${name} ${package}/${name} COPYONLY)
endforeach()

# Writing the stubs imports the module. A GPU build cannot be imported where the GPU's driver is missing.
add_custom_command(TARGET trefoil_python POST_BUILD WORKING_DIRECTORY ${package}/..
  COMMAND Python::Interpreter -B ${NB_DIR}/stubgen.py --quiet --import . --module trefoil._core
    --pattern-file ${CMAKE_CURRENT_SOURCE_DIR}/stub_patterns.txt --output-file trefoil/_core.pyi
    || ${CMAKE_COMMAND} -E echo "The module cannot be imported here, so it gets no type stubs.")

set(TREFOIL_PYTHON_INSTALL_DIR lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages CACHE STRING
  "Where the package is installed, relative to the prefix")
set(destination ${TREFOIL_PYTHON_INSTALL_DIR}/trefoil)
if(SKBUILD)
  set(destination trefoil)
  install(TARGETS trefoil_command DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
install(TARGETS trefoil_python DESTINATION ${destination} COMPONENT python)
install(DIRECTORY ${package}/ DESTINATION ${destination} COMPONENT python FILES_MATCHING REGEX "[.](pyi?|typed)$"
  PATTERN __pycache__ EXCLUDE)
