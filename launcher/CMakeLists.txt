add_subdirectory(ras)
add_subdirectory(rmaps)
add_subdirectory(options)
add_subdirectory(info)
