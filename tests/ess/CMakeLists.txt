bugle_unit_test(ess SOURCES ess_test.cpp USES bugle::ess)
