bugle_library(hwloc SOURCES hwloc.cpp USES bugle::job PkgConfig::hwloc)
