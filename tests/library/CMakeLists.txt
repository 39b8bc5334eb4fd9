# The job tests compile these as a user would. The target is for the linter's sake.
add_library(library_test_programs OBJECT EXCLUDE_FROM_ALL actor.cpp oracle.cpp)
target_link_libraries(library_test_programs PRIVATE libbugle)
