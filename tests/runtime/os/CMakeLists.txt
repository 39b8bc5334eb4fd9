bugle_unit_test(os SOURCES os_test.cpp USES bugle::os)
