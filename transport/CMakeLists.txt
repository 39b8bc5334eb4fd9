add_subdirectory(hfi)

bugle_library(transport
  SOURCES agreement.cpp endpoint.cpp lifelines.cpp peers.cpp
  USES bugle::hfi_units ${CMAKE_DL_LIBS})
target_include_directories(transport PUBLIC include)

# Only the headers of libfabric and libpsm2 are used here: a rank loads the one that it selects.
if(HAVE_LIBFABRIC)
  target_sources(transport PRIVATE ofi.cpp)
  target_include_directories(transport SYSTEM PRIVATE ${LIBFABRIC_HEADERS})
endif()
if(HAVE_PSM2)
  target_sources(transport PRIVATE hfi/component.cpp hfi/device.cpp hfi/psm2.cpp)
  target_include_directories(transport SYSTEM PRIVATE ${PSM2_HEADERS})
endif()
