add_subdirectory(bench)
add_subdirectory(docs)
add_subdirectory(probe)
add_subdirectory(run)
