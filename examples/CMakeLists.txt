add_executable(example_force force.cpp)
target_link_libraries(example_force PRIVATE Trefoil::trefoil)
add_test(NAME example/force COMMAND example_force)
