# latecu::dropin_cudart takes the place of NVIDIA's runtime. All but the exports is the same for CUDA 12 and 13.
add_library(latecu-runtime-objects OBJECT
    core/entry.cpp core/entry_points.cpp core/errors.cpp core/start.cpp
    device/devices.cpp device/execution_contexts.cpp device/properties.cpp device/streams.cpp
    memory/allocation.cpp memory/arrays.cpp memory/channels.cpp
    kernel/functions.cpp kernel/launches.cpp kernel/symbols.cpp
    copy/description.cpp copy/fills.cpp copy/linear.cpp copy/pitched.cpp copy/staged.cpp
    graph/copy_nodes.cpp graph/nodes.cpp
    texture/textures.cpp
    interop/external.cpp interop/graphics.cpp)
latecu_configure_part(latecu-runtime-objects)
set_target_properties(latecu-runtime-objects PROPERTIES CXX_VISIBILITY_PRESET hidden)

# These are on the path of every call or launch.
if(NOT MSVC)
    set_property(SOURCE core/entry.cpp core/start.cpp kernel/launches.cpp kernel/symbols.cpp
        APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release,RelWithDebInfo>:-O2>)
endif()

foreach(major 12 13)
    set(target latecu-dropin-cudart-${major})
    latecu_add_library(dropin-cudart-${major} STATIC exports.cpp $<TARGET_OBJECTS:latecu-runtime-objects>)
    target_compile_definitions(${target} PRIVATE LATECU_CUDA_MAJOR=${major})
    set_target_properties(${target} PROPERTIES EXPORT_NAME dropin_cudart_${major})
    latecu_link_cpp_runtime_for_c(${target})
    add_library(latecu::dropin_cudart_${major} ALIAS ${target})
endforeach()
