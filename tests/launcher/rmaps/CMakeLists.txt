bugle_unit_test(rmaps
  SOURCES
    drawing_test.cpp gpus_test.cpp hwloc_test.cpp plan.cpp properties_test.cpp recorded_test.cpp
    rules_test.cpp
  USES bugle::rmaps bugle::hwloc bugle::options bugle::ras nlohmann_json::nlohmann_json)
