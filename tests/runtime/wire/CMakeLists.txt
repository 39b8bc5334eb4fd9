bugle_unit_test(wire SOURCES wire_test.cpp USES bugle::wire)
