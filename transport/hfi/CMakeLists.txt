# Which unit each rank gets. The launcher and the daemons link it, so it must not need libpsm2.
bugle_library(hfi_units
  SOURCES choice.cpp inventory.cpp own_units.cpp request.cpp
  USES bugle::mca bugle::os)
