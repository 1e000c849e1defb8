# The parsers are compiled once more, so that only they report coverage.
set(parsers io/input_file io/text io/gauge_file io/layout io/lime io/milc io/nersc io/npy io/openqcd io/recognise
  io/vector_file ensemble/checkpoint ensemble/history_csv ensemble/record)
list(TRANSFORM parsers REPLACE .+ ${PROJECT_SOURCE_DIR}/src/\\0.cpp)
add_executable(fuzz_readers readers.cpp ${parsers})
target_compile_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
# The library's units bring their own copies along, and the linker keeps the first.
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer LINKER:--allow-multiple-definition)
target_link_libraries(fuzz_readers PRIVATE Trefoil::trefoil trefoil_internal nlohmann_json::nlohmann_json fmt::fmt
  ZLIB::ZLIB Libcsv::csv)
