bugle_library(os
  SOURCES capture.cpp descriptor.cpp leftovers.cpp loop.cpp network.cpp outbox.cpp processes.cpp
          shortage.cpp signals.cpp spawn.cpp this_process.cpp
  USES bugle::job Boost::headers PkgConfig::sodium Threads::Threads)
include(hwloc.cmake OPTIONAL)
