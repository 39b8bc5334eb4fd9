bugle_unit_test(hints SOURCES hints_test.cpp USES bugle::launcher)
