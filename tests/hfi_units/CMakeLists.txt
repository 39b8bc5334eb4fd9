bugle_unit_test(hfi_choice SOURCES choice_test.cpp USES bugle::hfi_units)
