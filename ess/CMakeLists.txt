bugle_library(ess
  SOURCES member.cpp step.cpp variables.cpp
          cnos.cpp env.cpp pmi.cpp pmix.cpp singleton.cpp slurm.cpp
          folder/exchange.cpp folder/lobby.cpp folder/room.cpp folder/session.cpp pmi/client.cpp
  USES bugle::mca bugle::os PkgConfig::pmix)
