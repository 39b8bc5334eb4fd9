bugle_library(fabric
  SOURCES dependencies.cpp fabric.cpp lanes.cpp locality.cpp multicast.cpp records.cpp scanner.cpp
          tables.cpp topology.cpp verify.cpp
  USES bugle::text Boost::headers)

# The launcher links the engines too, so that one parameter file serves every program.
bugle_library(fabric_engines
  SOURCES engines/bundles.cpp engines/impasse.cpp engines/levels.cpp engines/paths.cpp
          engines/search.cpp engines/spanning_tree.cpp engines/turn_set.cpp engines/vital_turns.cpp
          engines/ftree.cpp engines/nue.cpp
  USES bugle::fabric bugle::mca)

bugle_library(fabric_partition SOURCES engines/partition.cpp USES bugle::fabric)
if(HAVE_METIS)
  find_library(METIS metis REQUIRED)
  target_include_directories(fabric_partition SYSTEM PRIVATE ${METIS_HEADERS})
  target_link_libraries(fabric_partition PRIVATE ${METIS})
  target_compile_definitions(fabric_partition PRIVATE BUGLE_METIS)
endif()

bugle_program(bugle-fabric
  SOURCES command/commands.cpp command/drawing.cpp command/main.cpp command/output.cpp
          command/report.cpp
  USES bugle::fabric_engines bugle::fabric_partition bugle::os CLI11::CLI11
       nlohmann_json::nlohmann_json)
