bugle_unit_test(head SOURCES head_test.cpp USES bugle::launcher)
