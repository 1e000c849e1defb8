# The target Libcsv::csv, since libcsv has no package file of its own.

if(NOT TARGET Libcsv::csv)
  find_path(Csv_INCLUDE_DIR csv.h REQUIRED DOC "The folder of libcsv's header")
  find_library(Csv_LIBRARY csv REQUIRED DOC "libcsv")
  add_library(Libcsv::csv UNKNOWN IMPORTED)
  set_target_properties(Libcsv::csv PROPERTIES
    IMPORTED_LOCATION ${Csv_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${Csv_INCLUDE_DIR})
endif()
