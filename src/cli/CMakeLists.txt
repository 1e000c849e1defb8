find_package(CLI11 2 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(tomlplusplus 3 REQUIRED)

add_executable(trefoil_command arguments.cpp check.cpp force.cpp gauge.cpp gauge_transformation.cpp heatbath.cpp
  main.cpp report.cpp solve.cpp solver.cpp hmc/checkpoint.cpp hmc/files.cpp hmc/history.cpp hmc/plot.cpp hmc/run.cpp
  hmc/run_file.cpp hmc/summary.cpp hmc/table.cpp)
set_target_properties(trefoil_command PROPERTIES OUTPUT_NAME trefoil)
target_compile_options(trefoil_command PRIVATE -O1) # the work is in the library, and CLI11 compiles slowly
target_include_directories(trefoil_command PRIVATE ..)
target_compile_definitions(trefoil_command PRIVATE TREFOIL_VERSION="${PROJECT_VERSION}")
target_link_libraries(trefoil_command PRIVATE Trefoil::trefoil CLI11::CLI11 nlohmann_json::nlohmann_json fmt::fmt
  tomlplusplus::tomlplusplus ZLIB::ZLIB)
