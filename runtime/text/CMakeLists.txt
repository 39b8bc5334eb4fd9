bugle_library(text SOURCES lines.cpp ranges.cpp words.cpp USES fmt::fmt)

# What it instantiates differs in other versions, with which programs use the shared library.
if(fmt_VERSION_MAJOR EQUAL 9)
  add_library(fmt_builtin OBJECT fmt_builtin.cpp)
  target_link_libraries(fmt_builtin PRIVATE fmt::fmt)
endif()
