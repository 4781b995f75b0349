add_subdirectory(ptx)
add_subdirectory(sim)
add_subdirectory(driver)
add_subdirectory(corpus)
