target_sources(latecu PRIVATE
    capture_gate.cpp
    error.cpp
    guard.cpp
    reaper.cpp
    region.cpp
    resource.cpp
    stream_resource.cpp)
