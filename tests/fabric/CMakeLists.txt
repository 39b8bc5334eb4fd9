bugle_unit_test(fabric
  SOURCES files_test.cpp routing_test.cpp
  USES bugle::fabric_engines)
