find_package(CLI11 2 REQUIRED)

# The report of a chain, which Python writes too.
add_library(trefoil_pages OBJECT page.cpp plot.cpp)
target_link_libraries(trefoil_pages PRIVATE Trefoil::trefoil fmt::fmt)
target_compile_options(trefoil_pages PRIVATE $<IF:$<CONFIG:Debug>,-O0,-O1>)
set_target_properties(trefoil_pages PROPERTIES POSITION_INDEPENDENT_CODE ON)
compile_together(trefoil_pages 2)

# The command sees the library as a user's program does: through the public headers alone.
add_executable(trefoil_command
  arguments.cpp
  check.cpp
  dry_run.cpp
  force.cpp
  gauge.cpp
  gauge_transformation.cpp
  heatbath.cpp
  hmc.cpp
  links.cpp
  main.cpp
  measurements.cpp
  measuring_options.cpp
  outputs.cpp
  report.cpp
  shared_options.cpp
  solve.cpp
  solver.cpp
  tune.cpp)
set_target_properties(trefoil_command PROPERTIES OUTPUT_NAME trefoil)
# The work is in the library, and CLI11 compiles slowly.
target_compile_options(trefoil_command PRIVATE $<IF:$<CONFIG:Debug>,-O0,-O1>)
target_compile_definitions(trefoil_command PRIVATE TREFOIL_VERSION="${PROJECT_VERSION}")
target_link_libraries(trefoil_command PRIVATE trefoil_pages Trefoil::trefoil CLI11::CLI11 nlohmann_json::nlohmann_json
  fmt::fmt)
compile_together(trefoil_command 20)
