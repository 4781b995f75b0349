target_sources(latecu PRIVATE
    callback.cpp
    event.cpp
    pending_work.cpp
    remembered_stream.cpp
    stopwatch.cpp
    stream.cpp
    stream_values.cpp)
latecu_optimise_for_speed(event.cpp stream.cpp)
