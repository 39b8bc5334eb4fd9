bugle_unit_test(lifecycle SOURCES lifecycle_test.cpp USES bugle::launcher)
