target_sources(latecu PRIVATE
    capture_lock.cpp
    context_generation.cpp
    deferred_destruction.cpp
    error.cpp
    region.cpp
    resource.cpp
    simulator.cpp
    stream_resource.cpp
    thread_state.cpp)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT LATECU_SHARED)
    target_sources(latecu PRIVATE plugin/pin_linux.cpp)
else()
    target_sources(latecu PRIVATE plugin/pin_other.cpp)
endif()
# A shared latecu cannot tell when a plugin is being unloaded under its queued callbacks, so that stays loaded.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND LATECU_SHARED)
    target_link_options(latecu INTERFACE LINKER:-z,nodelete)
endif()
