cmake_minimum_required(VERSION 3.25)
project(Bugle VERSION 0.1.0 LANGUAGES C CXX)

option(BUGLE_TESTS "Build the unit tests" ON)
option(BUGLE_WERROR "Treat warnings as errors" OFF)

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(runtime)
add_subdirectory(routed)
add_subdirectory(ess)
add_subdirectory(transport)
add_subdirectory(library)
add_subdirectory(daemon)
add_subdirectory(launcher)

# The build folder is a prefix like any other: bin/ and etc/.
configure_file(etc/bugle-mca-params.conf etc/bugle-mca-params.conf COPYONLY)
install(FILES etc/bugle-mca-params.conf DESTINATION etc)

if(BUGLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
