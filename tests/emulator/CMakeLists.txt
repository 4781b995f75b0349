set(allow_racing_kernels "TSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/races.supp'")

add_subdirectory(ptx)
add_subdirectory(sim)
add_subdirectory(driver)
add_subdirectory(cpu)
add_subdirectory(corpus)
