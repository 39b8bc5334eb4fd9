bugle_unit_test(transport SOURCES transport_test.cpp USES bugle::os)
target_include_directories(transport_test PRIVATE ${PROJECT_SOURCE_DIR}/transport/include)

# The job tests and the races compile these as a user would. The target is for the linter's sake.
add_library(transport_programs OBJECT EXCLUDE_FROM_ALL
  courier.cpp ${PROJECT_SOURCE_DIR}/bench/transport.cpp)
target_link_libraries(transport_programs PRIVATE libbugle)
