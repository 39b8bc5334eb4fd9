# What scripts/lint builds before it runs clang-tidy: a plugin, against that same Clang's headers.
file(REAL_PATH ${CMAKE_CXX_COMPILER} clang)
cmake_path(GET clang PARENT_PATH clang_programs)
add_library(tidy_plugin MODULE cmake/tidy_plugin.cpp)
target_include_directories(tidy_plugin SYSTEM PRIVATE ${clang_programs}/../include)
set_target_properties(tidy_plugin PROPERTIES CXX_STANDARD 17)

# Only a sanitizer's build compiles this. The target is for the linter's sake.
add_library(sanitizer_options OBJECT EXCLUDE_FROM_ALL cmake/sanitizer_options.cpp)
target_compile_definitions(sanitizer_options PRIVATE REPORTS="")
