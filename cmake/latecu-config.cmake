# What find_package(latecu) reads.
include(CMakeFindDependencyMacro)
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/latecu-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Embed.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Hide.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Kernels.cmake")

foreach(latecu_component IN LISTS latecu_FIND_COMPONENTS)
    if(TARGET latecu::${latecu_component})
        set(latecu_${latecu_component}_FOUND TRUE)
    elseif(latecu_FIND_REQUIRED_${latecu_component})
        set(latecu_FOUND FALSE)
        set(latecu_NOT_FOUND_MESSAGE "latecu has no component \"${latecu_component}\".")
    endif()
endforeach()
unset(latecu_component)
