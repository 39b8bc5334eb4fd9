# It links everything that declares a parameter or a component, so that it knows them all.
bugle_program(bugle-info
  SOURCES inventory.cpp json.cpp main.cpp text.cpp
  USES bugle::launcher CLI11::CLI11 nlohmann_json::nlohmann_json)
set_property(SOURCE inventory.cpp PROPERTY COMPILE_DEFINITIONS
  HAVE_LIBFABRIC=${HAVE_LIBFABRIC} HAVE_PSM2=${HAVE_PSM2} HAVE_METIS=${HAVE_METIS})
