bugle_unit_test(mca SOURCES framework_test.cpp sources_test.cpp USES bugle::mca)
