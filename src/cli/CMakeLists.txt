find_package(CLI11 2 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(tomlplusplus 3 REQUIRED)
find_package(Threads REQUIRED)
find_path(Csv_INCLUDE_DIR csv.h REQUIRED DOC "The folder of libcsv's header")
find_library(Csv_LIBRARY csv REQUIRED DOC "libcsv")

add_executable(trefoil_command
  arguments.cpp
  check.cpp
  estimate.cpp
  force.cpp
  gauge.cpp
  gauge_transformation.cpp
  heatbath.cpp
  links.cpp
  main.cpp
  outputs.cpp
  report.cpp
  solve.cpp
  solver.cpp
  ../ensemble/checkpoint.cpp
  ../ensemble/files.cpp
  ../ensemble/folder_lock.cpp
  ../ensemble/history.cpp
  ../ensemble/history_csv.cpp
  hmc/plot.cpp
  ../ensemble/record.cpp
  hmc/run.cpp
  ../ensemble/run_file.cpp
  ../ensemble/run_folder.cpp
  hmc/summary.cpp
  ../ensemble/table.cpp)
set_target_properties(trefoil_command PROPERTIES OUTPUT_NAME trefoil)
# The work is in the library, and CLI11 compiles slowly.
target_compile_options(trefoil_command PRIVATE $<IF:$<CONFIG:Debug>,-O0,-O1>)
target_include_directories(trefoil_command PRIVATE ..)
target_include_directories(trefoil_command SYSTEM PRIVATE ${Csv_INCLUDE_DIR})
target_compile_definitions(trefoil_command PRIVATE TREFOIL_VERSION="${PROJECT_VERSION}")
target_link_libraries(trefoil_command PRIVATE Trefoil::trefoil CLI11::CLI11 nlohmann_json::nlohmann_json fmt::fmt
  tomlplusplus::tomlplusplus Threads::Threads ${Csv_LIBRARY})
compile_together(trefoil_command 13)
