add_executable(hfi-choice hfi_choice.cpp)
target_link_libraries(hfi-choice PRIVATE bugle::hfi_units)
add_test(NAME hfi_choice_speed COMMAND hfi-choice)
