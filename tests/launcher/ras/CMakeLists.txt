bugle_unit_test(ras SOURCES allocation_test.cpp USES bugle::ras)
