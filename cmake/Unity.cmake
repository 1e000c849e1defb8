# Most source files take longer to parse their headers than to compile, so `count` of them are compiled as one unit.
# Names in unnamed namespaces must therefore differ between the files of a target.
function(compile_together target count)
  if(NOT TREFOIL_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${count}
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  # GCC takes each source for a header then, and warns of types from its unnamed namespace.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()
