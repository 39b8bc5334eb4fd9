bugle_library(cluster SOURCES cluster.cpp USES bugle::overlay)
bugle_library(simulation SOURCES daemon.cpp scenario.cpp trial.cpp USES bugle::cluster bugle::launcher)
