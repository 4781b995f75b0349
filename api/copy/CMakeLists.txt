target_sources(latecu PRIVATE
    chunk_events.cpp
    chunks.cpp
    copy.cpp
    fill.cpp
    move_bytes.cpp
    pinned_pool.cpp
    pipeline.cpp
    ring.cpp
    staging.cpp
    transfer.cpp)
latecu_optimise_for_speed(copy.cpp move_bytes.cpp pipeline.cpp transfer.cpp)
