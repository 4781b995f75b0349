target_sources(latecu PRIVATE
    cluster.cpp
    image.cpp
    image_file.cpp
    jit.cpp
    kernel.cpp
    launch.cpp
    launch_attributes.cpp
    library.cpp
    link.cpp
    module.cpp)
latecu_optimise_for_speed(launch.cpp)
