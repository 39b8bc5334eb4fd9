add_subdirectory(hfi)

# Only the headers of libfabric and libpsm2 are used here: a rank loads the one that it selects.
find_path(LIBFABRIC_HEADERS rdma/fabric.h REQUIRED)
find_path(PSM2_HEADERS psm2_mq.h)
set(sources agreement.cpp endpoint.cpp lifelines.cpp ofi.cpp peers.cpp)
if(PSM2_HEADERS)
  list(APPEND sources hfi/component.cpp hfi/device.cpp hfi/psm2.cpp)
endif()

bugle_library(transport SOURCES ${sources} USES bugle::hfi_units ${CMAKE_DL_LIBS})
target_include_directories(transport PUBLIC include)
target_include_directories(transport SYSTEM PRIVATE
  ${LIBFABRIC_HEADERS} $<$<BOOL:${PSM2_HEADERS}>:${PSM2_HEADERS}>)
