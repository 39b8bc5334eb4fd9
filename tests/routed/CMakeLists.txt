bugle_unit_test(routed SOURCES routing_test.cpp USES bugle::routed)
if(BUGLE_SANITIZE) # 100 million routes would take minutes there
  set_property(TEST routed APPEND PROPERTY ENVIRONMENT GTEST_FILTER=-DeBruijn.Joins10007*)
endif()
