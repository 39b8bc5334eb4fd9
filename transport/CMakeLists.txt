add_subdirectory(hfi)
