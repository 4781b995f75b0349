# The simulated driver. The model is compiled once, and linked at each level with the exports of that CUDA version.
add_library(latecu-sim-model OBJECT exports.cpp gate.cpp opengl.cpp
    ../driver/context/contexts.cpp ../driver/copy/copies.cpp ../driver/core/core.cpp ../driver/device/devices.cpp
    ../driver/graph/capture.cpp ../driver/graph/graphs.cpp ../driver/graph/user_objects.cpp
    ../driver/kernel/code.cpp ../driver/kernel/functions.cpp ../driver/kernel/launches.cpp
    ../driver/kernel/modules.cpp ../driver/kernel/ptx.cpp ../driver/memory/managed.cpp ../driver/memory/memory.cpp
    ../driver/memory/pools.cpp ../driver/memory/stream_values.cpp ../driver/memory/virtual_memory.cpp
    ../driver/stream/queue.cpp ../driver/stream/streams.cpp ../driver/texture/arrays.cpp
    ../driver/texture/sampling.cpp ../driver/texture/textures.cpp
    ../driver/core/platform_$<IF:$<BOOL:${WIN32}>,windows,posix>.cpp)
latecu_configure_target(latecu-sim-model)
set_target_properties(latecu-sim-model PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET default)
target_include_directories(latecu-sim-model PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

set(lists ${PROJECT_SOURCE_DIR}/support/generated/entries.inc ${PROJECT_SOURCE_DIR}/support/generated/legacy.inc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${lists})

# Makes `target` export the functions that the driver had by `version`, and nothing else.
function(latecu_sim_export target version)
    set(names latecu_sim_controls)
    foreach(path IN LISTS lists)
        file(READ ${path} text)
        string(REGEX MATCHALL "\nLATECU_ENTRY.[A-Za-z0-9_]+, [0-9]+" entries "${text}")
        foreach(entry IN LISTS entries)
            string(REGEX MATCH "([A-Za-z0-9_]+), ([0-9]+)" entry "${entry}")
            set(name cu${CMAKE_MATCH_1})
            set(since ${CMAKE_MATCH_2})
            if(since LESS_EQUAL version AND (WIN32 OR NOT name MATCHES "D3D|WGL"))
                list(APPEND names ${name})
            endif()
        endforeach()
    endforeach()

    set(file ${CMAKE_CURRENT_BINARY_DIR}/exports-${version})
    if(WIN32)
        list(JOIN names "\n" names)
        file(CONFIGURE OUTPUT ${file}.def CONTENT "EXPORTS\n${names}\n")
        target_sources(${target} PRIVATE ${file}.def)
        return()
    elseif(APPLE)
        list(JOIN names "\n_" names)
        file(CONFIGURE OUTPUT ${file} CONTENT "_${names}\n")
        target_link_options(${target} PRIVATE "LINKER:-exported_symbols_list,${file}")
    else()
        list(JOIN names ";\n" names)
        file(CONFIGURE OUTPUT ${file} CONTENT "{\nglobal:\n${names};\nlocal: *;\n};\n")
        # Its own functions must not be taken for a drop-in's in the program, and its threads outlive any dlclose.
        target_link_options(${target} PRIVATE "LINKER:--version-script=${file}" LINKER:-Bsymbolic LINKER:-z,nodelete)
    endif()
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${file})
endfunction()

function(latecu_add_sim target folder version)
    add_library(${target} MODULE level.cpp $<TARGET_OBJECTS:latecu-sim-model>)
    latecu_configure_target(${target})
    target_compile_definitions(${target} PRIVATE LATECU_SIM_LEVEL=${version})
    target_link_libraries(${target} PRIVATE Threads::Threads)
    set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/sim/${folder})
    if(WIN32)
        set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME nvcuda)
    else()
        set_target_properties(${target} PROPERTIES PREFIX lib OUTPUT_NAME cuda SUFFIX .so.1)
    endif()
    if(MINGW)
        target_link_options(${target} PRIVATE -static)
    elseif(NOT WIN32 AND NOT APPLE)
        target_link_options(${target} PRIVATE LINKER:-soname,libcuda.so.1)
    endif()
    latecu_sim_export(${target} ${version})
endfunction()

latecu_add_sim(latecu-sim-11.4 11.4 11040)
latecu_add_sim(latecu-sim-12.0 12.0 12000)
latecu_add_sim(latecu-sim 13.2 13020)
add_library(latecu::sim ALIAS latecu-sim)
set_target_properties(latecu-sim PROPERTIES EXPORT_NAME sim)
