bugle_library(routed
  SOURCES routing.cpp shape.cpp survey.cpp binomial.cpp debruijn.cpp direct.cpp radix.cpp
  USES bugle::mca)
