target_sources(latecu PRIVATE late_library.cpp)
