# NVIDIA's other libraries. Each has a folder with its drop-in's exports and, for most, a C++ wrapper. They share:
#   catalog/  what each library's files are called, and the search for them
#   dropin/   the code behind every drop-in
#   handle/   the code behind the Handle classes of cuBLAS, cuFFT, cuRAND, cuSOLVER and cuSPARSE

# Like latecu-core's, these objects use no C++ runtime, and go into both the library and
# the drop-ins.
add_library(latecu-catalog OBJECT
    catalog/catalog.cpp catalog/dropin_major.cpp catalog/find.cpp catalog/nvrtc_builtins.cpp catalog/version.cpp)
if(WIN32)
    target_sources(latecu-catalog PRIVATE catalog/file_contents_windows.cpp)
elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_sources(latecu-catalog PRIVATE catalog/file_contents_linux.cpp)
else()
    target_sources(latecu-catalog PRIVATE catalog/file_contents_other.cpp)
endif()
latecu_configure_part(latecu-catalog)
target_compile_options(latecu-catalog PRIVATE $<TARGET_PROPERTY:latecu-core,COMPILE_OPTIONS>)

target_sources(latecu PRIVATE $<TARGET_OBJECTS:latecu-catalog>
    catalog/inspect.cpp handle/errors.cpp handle/find.cpp handle/handle.cpp handle/last_use.cpp nvml/session.cpp)
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang" AND NOT MSVC)
    # One signature serves every library's handles; see handle.cpp.
    set_property(SOURCE handle/handle.cpp TARGET_DIRECTORY latecu PROPERTY COMPILE_OPTIONS -fno-sanitize=function)
endif()

latecu_platform_has_stubs(has_stubs)
if(has_stubs)
    add_subdirectory(dropin)
endif()

# Adds latecu::dropin_<name>_12 and _13, from generated/exports.inc in the current folder.
function(latecu_add_library_dropins name)
    if(NOT has_stubs)
        return()
    endif()
    foreach(major 12 13)
        set(target latecu-dropin-${name}-${major})
        latecu_compile_dropin(${target} ${name} ${major} ${CMAKE_CURRENT_SOURCE_DIR}/generated)
        set_target_properties(${target} PROPERTIES EXPORT_NAME dropin_${name}_${major})
        add_library(latecu::dropin_${name}_${major} ALIAS ${target})
        set_property(GLOBAL APPEND PROPERTY LATECU_LIBRARY_DROPINS ${target})
    endforeach()
endfunction()

get_property(names GLOBAL PROPERTY LATECU_DROPIN_NAMES)
foreach(name IN LISTS names)
    add_subdirectory(${name})
endforeach()
latecu_add_following_dropins()
