target_sources(latecu PRIVATE
    error.cpp
    guard.cpp
    region.cpp
    resource.cpp)
