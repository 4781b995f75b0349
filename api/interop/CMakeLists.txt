target_sources(latecu PRIVATE
    external_memory.cpp
    external_semaphore.cpp
    graphics.cpp
    ipc.cpp
    opengl.cpp
    opengl_sharing.cpp)
