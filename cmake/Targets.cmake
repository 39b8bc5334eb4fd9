# bugle_library(NAME SOURCES ... USES ...) defines bugle::NAME. It is always linked whole, because
# nothing refers to a component or a parameter: each registers itself.
function(bugle_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(${name} STATIC ${arg_SOURCES})
  target_link_libraries(${name} PUBLIC ${arg_USES})
  bugle_precompiled(${name} product)
  add_library(${name}_whole INTERFACE)
  target_link_libraries(${name}_whole INTERFACE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${name}>")
  add_library(bugle::${name} ALIAS ${name}_whole)
endfunction()

# bugle_program(NAME SOURCES ... USES ...) builds and installs bin/NAME.
function(bugle_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_USES} $<TARGET_NAME_IF_EXISTS:fmt_builtin>)
  bugle_precompiled(${name} product)
  # Binding the C++ runtime's symbols would be a tenth of a short launch. A sanitizer must intercept
  # some of them.
  if(NOT BUGLE_SANITIZE)
    target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
  target_link_options(${name} PRIVATE LINKER:--as-needed,--gc-sections)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  install(TARGETS ${name} DESTINATION bin)
endfunction()

# bugle_unit_test(NAME SOURCES ... USES ...) builds NAME_test with GoogleTest and RapidCheck.
function(bugle_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${arg_USES} GTest::gmock GTest::gtest_main ${RAPIDCHECK})
  target_compile_options(${name}_test PRIVATE -O0)
  bugle_precompiled(${name}_test tests)
  target_compile_definitions(${name}_test PRIVATE TEST_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  set(seconds 120)
  if(BUGLE_SANITIZE)
    set(seconds 600)
  endif()
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT RC_PARAMS=seed=1
    TIMEOUT ${seconds})
endfunction()

# bugle_ship(FILE PATH) puts a file, with its @VARIABLES@ filled in, at PATH under the prefix. The
# build folder is one too.
function(bugle_ship file path)
  configure_file(${file} ${PROJECT_BINARY_DIR}/${path} @ONLY)
  cmake_path(GET path PARENT_PATH folder)
  install(FILES ${PROJECT_BINARY_DIR}/${path} DESTINATION ${folder})
endfunction()
