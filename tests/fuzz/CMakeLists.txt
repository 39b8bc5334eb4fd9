add_executable(fuzz main.cpp fabrics.cpp launches.cpp protocols.cpp)
target_link_libraries(fuzz PRIVATE bugle::fabric_engines bugle::launcher)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
target_compile_definitions(fuzz PRIVATE
  TOPOLOGY="${PROJECT_SOURCE_DIR}/tests/launcher/rmaps/topologies/2p4n12c2t.xml")
bugle_precompiled(fuzz product)
if(NOT BUGLE_SANITIZE MATCHES fuzzer)
  set_target_properties(fuzz PROPERTIES EXCLUDE_FROM_ALL ON) # it stays for the linter's sake
endif()
