add_executable(hfi-choice hfi_choice.cpp)
target_link_libraries(hfi-choice PRIVATE bugle::hfi_units)
add_test(NAME hfi_choice_speed COMMAND hfi-choice)

add_executable(scale scale.cpp)
target_link_libraries(scale PRIVATE bugle::simulation)
add_test(NAME simulated_faults COMMAND scale faults 400)
add_test(NAME simulated_growth COMMAND scale growth 1280)
