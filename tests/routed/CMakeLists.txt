bugle_unit_test(routed SOURCES routing_test.cpp USES bugle::routed)
