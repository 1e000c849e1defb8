# A relocatable package, and CPack's source archive and .deb.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Trefoil)
set_target_properties(trefoil PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON) # for a shared Kokkos or MPI
install(TARGETS trefoil trefoil_user_kernels EXPORT TrefoilTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT TrefoilTargets NAMESPACE Trefoil:: DESTINATION ${package_dir})
install(DIRECTORY include/trefoil ${kernel_include_dir}/trefoil TYPE INCLUDE)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/trefoil)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/trefoil)
if(TARGET trefoil_command)
  set_target_properties(trefoil_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS trefoil_command)
  if(BUILD_SHARED_LIBS)
    file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_property(TARGET trefoil_command APPEND PROPERTY INSTALL_RPATH $ORIGIN/${to_library})
  endif()
endif()

get_target_property(library_type trefoil TYPE)
configure_file(cmake/TrefoilConfig.cmake.in TrefoilConfig.cmake @ONLY)
write_basic_package_version_file(TrefoilConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/TrefoilConfig.cmake ${PROJECT_BINARY_DIR}/TrefoilConfigVersion.cmake
  cmake/DebianKokkos.cmake cmake/Libcsv.cmake DESTINATION ${package_dir})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME trefoil)
set(CPACK_PACKAGE_CONTACT "The Trefoil project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Lattice QCD with Wilson-clover and twisted-clover quarks")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
string(JOIN ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS libmpich-dev libfmt-dev zlib1g-dev libtomlplusplus-dev libcsv-dev
  libtrilinos-kokkos-dev libtrilinos-kokkos-kernels-dev)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME trefoil-${PROJECT_VERSION})
set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/build[^/]*/" "/[.]git/" "/__pycache__/" 
  "/examples/runs/[^/]+/(.*/)?(checkpoint|cfg_|history|report|measurements|tuned_|aside|[.]owners)")
include(CPack)
