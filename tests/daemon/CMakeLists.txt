bugle_unit_test(overlay SOURCES overlay_test.cpp USES bugle::cluster)
bugle_unit_test(daemon SOURCES exchange_test.cpp host_test.cpp pmi_test.cpp
  USES bugle::cluster bugle::daemon)
