add_library(trefoil_ensemble OBJECT
  action_table.cpp
  analysis.cpp
  averager.cpp
  chain.cpp
  chain_measurer.cpp
  cheap_forces.cpp
  checkpoint.cpp
  couplings.cpp
  estimate.cpp
  files.cpp
  folder_lock.cpp
  history.cpp
  history_csv.cpp
  measure_table.cpp
  measurement_files.cpp
  measuring.cpp
  memory_model.cpp
  plan.cpp
  record.cpp
  run_file.cpp
  run_file_text.cpp
  run_folder.cpp
  start.cpp
  table.cpp
  term_builder.cpp
  tune.cpp
  tune_algorithm.cpp
  tune_pieces.cpp
  tune_split.cpp
  tuning_stages.cpp)
set(linked tomlplusplus::tomlplusplus Libcsv::csv Threads::Threads)
target_link_libraries(trefoil_ensemble PRIVATE trefoil_internal fmt::fmt nlohmann_json::nlohmann_json ${linked})
# The work is in the other layers, and the parsers compile slowly.
target_compile_options(trefoil_ensemble PRIVATE $<IF:$<CONFIG:Debug>,-O0,-O1>)
set_target_properties(trefoil_ensemble PROPERTIES POSITION_INDEPENDENT_CODE ON)
compile_together(trefoil_ensemble 32)

target_sources(trefoil PRIVATE $<TARGET_OBJECTS:trefoil_ensemble>)
target_link_libraries(trefoil PRIVATE ${linked})
