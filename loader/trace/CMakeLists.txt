# Static in every build: nothing in a program refers to this library, so a linker would drop a shared one.
latecu_add_library(trace STATIC
    sinks.cpp thunks.cpp trace.cpp words.cpp $<IF:$<PLATFORM_ID:Windows>,system_windows.cpp,system_posix.cpp>)

# Linking is all that it takes to turn LATECU_TRACE on, so the linker is told to pull in the file that reads it.
if(APPLE OR (WIN32 AND CMAKE_SIZEOF_VOID_P EQUAL 4))
    set(anchor _latecu_trace_anchor)
else()
    set(anchor latecu_trace_anchor)
endif()
if(MSVC)
    target_link_options(latecu-trace INTERFACE /INCLUDE:${anchor})
else()
    target_link_options(latecu-trace INTERFACE LINKER:-u,${anchor})
endif()

if(CMAKE_CXX_COMPILER_ID MATCHES "Clang" AND NOT MSVC)
    # A thunk may call the fallback that serves entries of every signature; see core/fallbacks.cpp.
    set_property(SOURCE thunks.cpp PROPERTY COMPILE_OPTIONS -fno-sanitize=function)
endif()
