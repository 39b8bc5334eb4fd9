# libbugle.a holds one object, so that any ordinary link takes in the components, to which nothing
# refers.
add_library(world STATIC world.cpp)
target_include_directories(world PRIVATE include)
target_link_libraries(world PRIVATE transport)
target_compile_definitions(world PRIVATE BUGLE_INSTALL_PREFIX="${CMAKE_INSTALL_PREFIX}")
add_custom_command(OUTPUT bugle.o
  COMMAND ${CMAKE_LINKER} -r -o bugle.o
          --whole-archive $<TARGET_FILE:world> $<TARGET_FILE:ess> $<TARGET_FILE:mca>
          $<TARGET_FILE:transport> $<TARGET_FILE:hfi_units>
          --no-whole-archive $<TARGET_FILE:os> $<TARGET_FILE:job> $<TARGET_FILE:text>
  DEPENDS world ess mca transport hfi_units os job text)
add_library(libbugle STATIC bugle.o)
set_target_properties(libbugle PROPERTIES OUTPUT_NAME bugle LINKER_LANGUAGE CXX)
target_include_directories(libbugle INTERFACE include ${PROJECT_SOURCE_DIR}/transport/include)
target_link_libraries(libbugle INTERFACE fmt::fmt PkgConfig::pmix)

# libbugle-component.a is what a component's own file needs to become a shared object.
set(component_sources
  ess/variables.cpp routed/shape.cpp runtime/job/environment.cpp runtime/mca/parameter.cpp
  runtime/mca/plugins.cpp runtime/mca/selection.cpp runtime/text/words.cpp)
list(TRANSFORM component_sources PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(component_runtime OBJECT ${component_sources})
set_target_properties(component_runtime PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # linted elsewhere
add_library(bugle-component STATIC
  ${PROJECT_SOURCE_DIR}/runtime/mca/plugin_entry.cpp $<TARGET_OBJECTS:component_runtime>)
set_target_properties(component_runtime bugle-component PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_link_libraries(bugle-component INTERFACE fmt::fmt)
target_link_options(bugle-component INTERFACE LINKER:-u,bugle_component_version)
if(NOT BUGLE_SANITIZE) # whose runtime is in the program that loads the component
  target_link_options(bugle-component INTERFACE LINKER:-z,defs)
endif()

set_target_properties(libbugle bugle-component PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS libbugle bugle-component DESTINATION lib)

bugle_ship(include/bugle/bugle.hpp include/bugle/bugle.hpp)
bugle_ship(${PROJECT_SOURCE_DIR}/transport/include/bugle/transport.hpp include/bugle/transport.hpp)
foreach(header
    ess/starter.hpp ess/variables.hpp routed/shape.hpp runtime/error.hpp
    runtime/job/environment.hpp runtime/job/ids.hpp runtime/mca/framework.hpp
    runtime/mca/parameter.hpp runtime/mca/registry.hpp runtime/mca/selection.hpp
    runtime/mca/settings.hpp runtime/text/words.hpp)
  bugle_ship(${PROJECT_SOURCE_DIR}/${header} include/bugle/component/${header})
endforeach()

list(JOIN pmix_LDFLAGS " " pmix_flags)
bugle_ship(bugle.pc.in lib/pkgconfig/bugle.pc)
bugle_ship(bugle-component.pc.in lib/pkgconfig/bugle-component.pc)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(BugleConfigVersion.cmake COMPATIBILITY SameMinorVersion)
bugle_ship(${CMAKE_CURRENT_BINARY_DIR}/BugleConfigVersion.cmake
  lib/cmake/Bugle/BugleConfigVersion.cmake)
bugle_ship(BugleConfig.cmake.in lib/cmake/Bugle/BugleConfig.cmake)

add_subdirectory(${PROJECT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR}/examples)
