add_subdirectory(nvidia)
