# What cpack makes: a Debian package and a tarball.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME bugle)
set(CPACK_PACKAGE_FILE_NAME bugle-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The Bugle authors" CACHE STRING "The Debian package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "\
Bugle starts unmodified MPI programs on one host, over ssh or under Slurm,
and takes the options of both mpirun and mpiexec. It comes with standing
daemons for short jobs, a router for InfiniBand fabrics, and libbugle.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/PackageLayout.cmake)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build/|\\.git/|\\.[a-z_]*cache/)" __pycache__)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/conffiles)
file(CONFIGURE OUTPUT conffiles CONTENT "/etc/bugle-mca-params.conf\n")

# dpkg-shlibdeps finds what the programs link, but not what they run or what a rank loads.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openssh-client)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, graphviz, libfmt-dev, libpmix-dev")
if(HAVE_LIBFABRIC)
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", libfabric1")
endif()
if(HAVE_PSM2)
  string(APPEND CPACK_DEBIAN_PACKAGE_SUGGESTS ", libpsm2-2")
endif()

include(CPack)
