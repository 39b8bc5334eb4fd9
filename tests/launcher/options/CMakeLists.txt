bugle_unit_test(options SOURCES command_line_test.cpp parameters_test.cpp USES bugle::options)
