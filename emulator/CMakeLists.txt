# Each folder uses only those before it.
add_subdirectory(sim)
