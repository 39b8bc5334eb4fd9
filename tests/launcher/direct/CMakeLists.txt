bugle_unit_test(direct SOURCES step_test.cpp USES bugle::launcher)
