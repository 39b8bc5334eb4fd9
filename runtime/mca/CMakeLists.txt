bugle_library(mca
  SOURCES names.cpp parameter.cpp parameter_file.cpp plugins.cpp selection.cpp sources.cpp
  USES bugle::job bugle::text ${CMAKE_DL_LIBS})
