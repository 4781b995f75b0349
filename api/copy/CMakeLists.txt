target_sources(latecu PRIVATE
    copy.cpp
    crew.cpp
    fill.cpp
    move_bytes.cpp
    pipeline.cpp
    ring.cpp
    staging.cpp
    transfer.cpp)
latecu_optimise_for_speed(move_bytes.cpp)
