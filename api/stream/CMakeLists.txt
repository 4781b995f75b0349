target_sources(latecu PRIVATE
    callback.cpp
    event.cpp
    home_stream.cpp
    pending_work.cpp
    stopwatch.cpp
    stream.cpp
    stream_values.cpp)
latecu_optimise_for_speed(event.cpp stream.cpp)
