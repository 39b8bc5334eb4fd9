bugle_unit_test(text SOURCES text_test.cpp USES bugle::text)
