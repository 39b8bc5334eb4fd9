bugle_library(os
  SOURCES descriptor.cpp leftovers.cpp loop.cpp outbox.cpp processes.cpp signals.cpp spawn.cpp
          this_process.cpp
  USES bugle::job Boost::headers PkgConfig::sodium Threads::Threads)
include(hwloc.cmake OPTIONAL)
