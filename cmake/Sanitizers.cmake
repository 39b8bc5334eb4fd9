# With BUGLE_SANITIZE, Clang instruments every target, and all reports go to the build's reports/.
set(reports ${PROJECT_BINARY_DIR}/reports)
file(MAKE_DIRECTORY ${reports})
execute_process(COMMAND chmod 1777 ${reports}) # some tests run Bugle as another user

set(sanitize -fsanitize=${BUGLE_SANITIZE} -fno-sanitize-recover=all)
add_compile_options(${sanitize} -gline-tables-only -fno-omit-frame-pointer)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(${sanitize} -fuse-ld=lld)

add_library(sanitizer_options STATIC cmake/sanitizer_options.cpp)
target_compile_definitions(sanitizer_options PRIVATE REPORTS="${reports}")
set_target_properties(sanitizer_options PROPERTIES POSITION_INDEPENDENT_CODE ON)
# A library gives a member only for a symbol that is missing, and the runtimes have weak ones.
set(take_options -Wl,-u,bugle_sanitizer_options)
add_link_options(${take_options})
link_libraries(sanitizer_options)
if(BUGLE_SANITIZE STREQUAL thread)
  add_link_options(LINKER:--wrap=clone,--wrap=getaddrinfo_a)
endif()

# The job tests build their own programs against libbugle with this command, a word a line. A shared
# object finds the sanitizer's runtime in the program that loads it.
set(command ${CMAKE_CXX_COMPILER} ${sanitize} -gline-tables-only
  ${take_options} $<TARGET_FILE:sanitizer_options> -Wl,-z,undefs)
list(JOIN command "\n" command)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/sanitizing-compiler CONTENT "${command}\n")
