target_sources(latecu PRIVATE
    allocation.cpp
    device_buffer.cpp
    managed_buffer.cpp
    memory_pool.cpp
    peer_access.cpp
    pinned_buffer.cpp
    pitched_buffer.cpp
    pointer.cpp
    shared_pool.cpp
    virtual/address_range.cpp
    virtual/device_vector.cpp
    virtual/physical_memory.cpp
    virtual/reservation.cpp)
if(WIN32)
    target_sources(latecu PRIVATE os_handle_windows.cpp)
else()
    target_sources(latecu PRIVATE os_handle_posix.cpp)
endif()
