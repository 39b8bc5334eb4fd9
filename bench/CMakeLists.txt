add_executable(hfi-choice hfi_choice.cpp)
target_link_libraries(hfi-choice PRIVATE bugle::hfi_units)
if(NOT BUGLE_SANITIZE) # it races the clock
  add_test(NAME hfi_choice_speed COMMAND hfi-choice)
endif()

add_executable(scale scale.cpp)
target_link_libraries(scale PRIVATE bugle::simulation)
set(seeds 400)
if(BUGLE_SANITIZE)
  set(seeds 100)
endif()
add_test(NAME simulated_faults COMMAND scale faults ${seeds})
add_test(NAME simulated_growth COMMAND scale growth 1280)
