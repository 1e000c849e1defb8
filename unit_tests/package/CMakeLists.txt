# A user's project, which sees nothing but the installed package.
cmake_minimum_required(VERSION 3.25)
project(Driver LANGUAGES CXX)

find_package(Trefoil 1.0 REQUIRED)
foreach(name force propagator coarsen)
  add_executable(${name} ../../examples/${name}.cpp)
  target_link_libraries(${name} PRIVATE Trefoil::trefoil)
endforeach()
add_executable(own_kernel ../../examples/own_kernel.cpp)
target_link_libraries(own_kernel PRIVATE Trefoil::kernels)
add_executable(chain chain.cpp)
target_link_libraries(chain PRIVATE Trefoil::trefoil)
