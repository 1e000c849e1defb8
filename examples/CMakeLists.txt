foreach(name force propagator coarsen hmc)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE Trefoil::trefoil)
  add_test(NAME example/${name} COMMAND example_${name})
endforeach()

foreach(name own_kernel own_views)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE Trefoil::kernels)
  if(Kokkos_ENABLE_CUDA)
    set_target_properties(example_${name} PROPERTIES CXX_COMPILER_LAUNCHER "") # or Kokkos cannot redirect it to nvcc
  endif()
  add_test(NAME example/${name} COMMAND example_${name})
endforeach()

# The README's program, as it stands there.
file(READ ../README.md readme)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../README.md)
string(REGEX MATCH "```cpp\n([^`]*)```" readme "${readme}")
file(CONFIGURE OUTPUT readme.cpp CONTENT "@CMAKE_MATCH_1@" @ONLY)
add_executable(example_readme ${CMAKE_CURRENT_BINARY_DIR}/readme.cpp)
target_link_libraries(example_readme PRIVATE Trefoil::trefoil)

enable_language(C)
add_executable(example_leapfrog leapfrog.c)
target_link_libraries(example_leapfrog PRIVATE Trefoil::trefoil)
add_test(NAME example/leapfrog COMMAND example_leapfrog)
