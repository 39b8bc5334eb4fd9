bugle_unit_test(streams SOURCES streams_test.cpp USES bugle::launcher)
