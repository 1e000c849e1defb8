# A user's project, which sees nothing but the installed package.
cmake_minimum_required(VERSION 3.25)
project(Driver LANGUAGES CXX)

find_package(Trefoil 0.1 REQUIRED)
add_executable(driver ../../examples/force.cpp)
target_link_libraries(driver PRIVATE Trefoil::trefoil)
add_executable(own_kernel ../../examples/own_kernel.cpp)
target_link_libraries(own_kernel PRIVATE Trefoil::kernels)
