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
if(BUGLE_METIS)
  find_library(METIS metis)
  if(NOT METIS)
    message(FATAL_ERROR "METIS is missing: install it (libmetis-dev), or pass -DBUGLE_METIS=OFF")
  endif()
  target_link_libraries(fabric_partition PRIVATE ${METIS})
  target_compile_definitions(fabric_partition PUBLIC BUGLE_METIS)
else()
  message(NOTICE "Without METIS, bugle-fabric routes on one virtual lane only")
endif()

bugle_program(bugle-fabric
  SOURCES command/commands.cpp command/drawing.cpp command/main.cpp command/output.cpp
          command/report.cpp
  USES bugle::fabric_engines bugle::fabric_partition bugle::os CLI11::CLI11
       nlohmann_json::nlohmann_json)
