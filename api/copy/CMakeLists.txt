target_sources(latecu PRIVATE
    chunk_events.cpp
    chunk_window.cpp
    copy.cpp
    fill.cpp
    move_bytes.cpp
    pinned_pool.cpp
    pinned_slab.cpp
    pipeline.cpp
    staging.cpp
    transfer.cpp)
latecu_optimise_for_speed(copy.cpp move_bytes.cpp pipeline.cpp transfer.cpp)
