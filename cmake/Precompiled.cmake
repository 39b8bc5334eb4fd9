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
    target_compile_options(${kind}_pch PRIVATE $<$<STREQUAL:${kind},tests>:-O0>) # as its users
  endif()
  target_precompile_headers(${target} REUSE_FROM ${kind}_pch)
endfunction()
