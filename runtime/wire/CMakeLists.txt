bugle_library(wire
  SOURCES codec.cpp secure_stream.cpp
  USES bugle::job Boost::headers cereal::cereal PkgConfig::sodium)
