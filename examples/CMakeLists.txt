foreach(example census pingpong ring token_ring)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE libbugle)
endforeach()

add_library(racks MODULE component/racks.cpp)
target_link_libraries(racks PRIVATE bugle-component)
set_target_properties(racks PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/component)
