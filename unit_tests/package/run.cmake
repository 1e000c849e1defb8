# Installs the build in BUILD, moves the result, and builds and runs the project in this folder against it.
function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(work ${BUILD}/package_test)
file(REMOVE_RECURSE ${work})
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${work}/installed)
file(RENAME ${work}/installed ${work}/moved)
if(EXISTS ${work}/moved/bin/trefoil)
  run(${work}/moved/bin/trefoil force --extents 4,4,4,4 --kappa 0.12 --csw 1.3 --check)
endif()
run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR} -B ${work}/driver -G ${GENERATOR} -DCMAKE_PREFIX_PATH=${work}/moved
  -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_CXX_FLAGS=${FLAGS})
run(${CMAKE_COMMAND} --build ${work}/driver)
foreach(name force propagator coarsen own_kernel)
  run(${work}/driver/${name})
endforeach()
