# Before glibc 2.34, getaddrinfo_a was in a library of its own.
bugle_library(ras
  SOURCES allocation.cpp mentions.cpp names.cpp roster.cpp this_host.cpp hostlist.cpp local.cpp
  USES bugle::mca Threads::Threads anl)
