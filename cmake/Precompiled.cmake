# bugle_precompiled(TARGET KIND) has TARGET read cmake/KIND.pch.hpp precompiled, where
# BUGLE_PRECOMPILE is on. That needs Clang, which lets one such header serve differing targets.
function(bugle_precompiled target kind)
  if(NOT BUGLE_PRECOMPILE)
    return()
  endif()
  if(NOT TARGET ${kind}_pch)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
    add_library(${kind}_pch OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
    target_link_libraries(${kind}_pch PRIVATE fmt::fmt)
    target_precompile_headers(${kind}_pch PRIVATE ${PROJECT_SOURCE_DIR}/cmake/${kind}.pch.hpp)
    if(kind STREQUAL tests) # as its users are compiled
      target_compile_options(tests_pch PRIVATE -O0)
      target_link_libraries(tests_pch PRIVATE GTest::gmock)
    endif()
  endif()
  target_precompile_headers(${target} REUSE_FROM ${kind}_pch)
endfunction()
