# It links everything that declares a parameter or a component, so that it knows them all.
bugle_program(bugle-info
  SOURCES inventory.cpp json.cpp main.cpp text.cpp
  USES bugle::ess bugle::hfi_units bugle::mca bugle::options bugle::routed CLI11::CLI11
       nlohmann_json::nlohmann_json
       $<TARGET_NAME_IF_EXISTS:bugle::ras>
       $<TARGET_NAME_IF_EXISTS:bugle::rmaps>
       $<TARGET_NAME_IF_EXISTS:bugle::daemon>
       $<TARGET_NAME_IF_EXISTS:bugle::launcher>)
