add_subdirectory(ptx)
add_subdirectory(sim)
add_subdirectory(driver)
