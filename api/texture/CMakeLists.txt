target_sources(latecu PRIVATE
    array.cpp
    mipmapped_array.cpp
    surface.cpp
    texel.cpp
    texture.cpp
    texture_options.cpp
    texture_reference.cpp)
