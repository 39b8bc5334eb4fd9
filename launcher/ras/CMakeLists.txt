# Before glibc 2.34, getaddrinfo_a was in a library of its own.
bugle_library(ras
  SOURCES allocation.cpp mentions.cpp names.cpp roster.cpp this_host.cpp
          slurm.cpp pbs.cpp lsf.cpp gridengine.cpp hostlist.cpp local.cpp
  USES bugle::mca bugle::os anl)
