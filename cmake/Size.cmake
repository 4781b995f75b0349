# Keeps down what latecu adds to a program. docs/performance.md has the figures.

# Most of a library runs once, or only on failure, so optimised builds make it small. Each function gets a section of
# its own, for a linker that drops unused ones.
function(latecu_optimise_for_size target)
    if(NOT MSVC)
        target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections $<$<CONFIG:Release,RelWithDebInfo>:-Os>)
    endif()
endfunction()

# Names the sources of the core library that are the exception: those on the path of every launch, or of every byte.
function(latecu_optimise_for_speed)
    if(NOT MSVC)
        set_property(SOURCE ${ARGN} TARGET_DIRECTORY latecu
            APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release,RelWithDebInfo>:-O2>)
        set_property(SOURCE ${ARGN} TARGET_DIRECTORY latecu PROPERTY SKIP_PRECOMPILE_HEADERS ON)
    endif()
endfunction()
