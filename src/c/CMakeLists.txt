# The C interface is part of the library, but sees only its public headers.
add_library(trefoil_c OBJECT fields.cpp forces.cpp lattice.cpp operators.cpp)
compile_together(trefoil_c 4)
target_include_directories(trefoil_c PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include)
target_link_libraries(trefoil_c PRIVATE MPI::MPI_CXX)
set_target_properties(trefoil_c PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_sources(trefoil PRIVATE $<TARGET_OBJECTS:trefoil_c>)
