add_library(trefoil_ensemble OBJECT
  chain.cpp
  checkpoint.cpp
  estimate.cpp
  files.cpp
  folder_lock.cpp
  history.cpp
  history_csv.cpp
  record.cpp
  run_file.cpp
  run_folder.cpp
  table.cpp)
set(linked tomlplusplus::tomlplusplus Libcsv::csv Threads::Threads)
target_link_libraries(trefoil_ensemble PRIVATE trefoil_internal fmt::fmt nlohmann_json::nlohmann_json ${linked})
# The work is in the other layers, and the parsers compile slowly.
target_compile_options(trefoil_ensemble PRIVATE $<IF:$<CONFIG:Debug>,-O0,-O1>)
set_target_properties(trefoil_ensemble PROPERTIES POSITION_INDEPENDENT_CODE ON)
compile_together(trefoil_ensemble 16)

target_sources(trefoil PRIVATE $<TARGET_OBJECTS:trefoil_ensemble>)
target_link_libraries(trefoil PRIVATE ${linked})
