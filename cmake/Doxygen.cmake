# The target `reference`: HTML pages of the public headers, in reference/ of the build. A warning fails it.
find_package(Doxygen QUIET)
if(NOT DOXYGEN_FOUND)
  return()
endif()

block()
  cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)
  set(DOXYGEN_HTML_OUTPUT reference)
  set(DOXYGEN_GENERATE_XML YES) # for the manual
  set(DOXYGEN_STRIP_FROM_PATH ${root}/include ${root})
  set(DOXYGEN_STRIP_FROM_INC_PATH ${root}/include)
  set(DOXYGEN_EXTRACT_ALL NO)
  set(DOXYGEN_EXCLUDE_SYMBOLS trefoil::detail)
  set(DOXYGEN_DISTRIBUTE_GROUP_DOC YES)
  set(DOXYGEN_JAVADOC_AUTOBRIEF YES)
  set(DOXYGEN_SORT_MEMBER_DOCS NO) # comments refer to their neighbours
  set(DOXYGEN_HAVE_DOT NO)
  set(DOXYGEN_QUIET YES)
  set(DOXYGEN_WARN_IF_UNDOCUMENTED YES)
  set(DOXYGEN_WARN_AS_ERROR FAIL_ON_WARNINGS)
  doxygen_add_docs(reference ${root}/include/trefoil ${root}/cmake/reference.dox COMMENT "Writing the reference")
endblock()
