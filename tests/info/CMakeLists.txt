bugle_unit_test(info SOURCES info_test.cpp USES fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(info_test PRIVATE BUGLE_INFO="$<TARGET_FILE:bugle-info>")
add_dependencies(info_test bugle-info)
