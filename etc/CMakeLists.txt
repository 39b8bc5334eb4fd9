# Installing again must not undo the administrator's settings.
configure_file(bugle-mca-params.conf bugle-mca-params.conf COPYONLY)
install(CODE "
  if(NOT EXISTS \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/etc/bugle-mca-params.conf\")
    file(INSTALL \"${CMAKE_CURRENT_SOURCE_DIR}/bugle-mca-params.conf\"
      DESTINATION \"\${CMAKE_INSTALL_PREFIX}/etc\")
  endif()")

bugle_ship(hostfile.example share/doc/bugle/hostfile.example)
bugle_ship(${PROJECT_SOURCE_DIR}/LICENSE share/doc/bugle/copyright)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION share/doc/bugle)
bugle_ship(modulefile.in share/bugle/modulefiles/bugle/${PROJECT_VERSION})

# They are outside bin/, so they hide no other launcher until their folder is put on PATH.
set(links ${PROJECT_BINARY_DIR}/libexec/bugle)
file(MAKE_DIRECTORY ${links})
foreach(name mpiexec mpirun)
  file(CREATE_LINK ../../bin/bugle ${links}/${name} SYMBOLIC)
endforeach()
install(DIRECTORY ${links} DESTINATION libexec)
