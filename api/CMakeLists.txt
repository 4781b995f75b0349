# The wrappers. Each folder uses only those before it.
foreach(folder core context stream memory copy kernel graph texture interop)
    add_subdirectory(${folder})
endforeach()
