# The targets latecu::dropin_cublas and so on. Each stands for latecu::dropin_cublas_12 or latecu::dropin_cublas_13, and
# which is decided once the whole project has been read, so the toolkit may be found before latecu or after it.
include_guard(GLOBAL)

# Looks for a variable in a folder of the project, and then in all that it adds. latecu's own are left out.
function(latecu_find_definition result variable folder)
    set(waiting "${folder}")
    set(seen "${latecu_SOURCE_DIR}")
    set(value "")
    while(waiting AND NOT value)
        list(POP_FRONT waiting folder)
        list(APPEND seen "${folder}") # A folder can add itself again.
        get_directory_property(value DIRECTORY "${folder}" DEFINITION ${variable})
        get_directory_property(children DIRECTORY "${folder}" SUBDIRECTORIES)
        list(REMOVE_ITEM children ${seen})
        list(PREPEND waiting ${children})
    endwhile()
    set(${result} "${value}" PARENT_SCOPE)
endfunction()

# Gives the major that the project names or found; failing that, that of the machine's usual toolkit; or nothing.
function(latecu_find_cuda_major result)
    foreach(variable LATECU_CUDA_MAJOR CUDAToolkit_VERSION CMAKE_CUDA_COMPILER_TOOLKIT_VERSION CUDA_VERSION)
        latecu_find_definition(version ${variable} "${CMAKE_SOURCE_DIR}")
        if(version)
            string(REGEX REPLACE "\\..*" "" major "${version}")
            set(${result} "${major}" PARENT_SCOPE)
            return()
        endif()
    endforeach()
    set(${result} "" PARENT_SCOPE)
    # Of a toolkit that was found inside a function, only these cache entries are left.
    set(found $CACHE{CUDAToolkit_BIN_DIR})
    if(CUDA_CUDART)
        cmake_path(GET CUDA_CUDART PARENT_PATH libraries)
        list(APPEND found "${libraries}")
    endif()
    list(TRANSFORM found APPEND /..)
    find_file(latecu_runtime_header cuda_runtime_api.h NO_CACHE
        HINTS ${found} ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH
        PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES include)
    if(latecu_runtime_header)
        file(STRINGS "${latecu_runtime_header}" line REGEX "^#define CUDART_VERSION ")
        string(REGEX REPLACE "[^0-9]*([0-9]+)[0-9][0-9][0-9].*" "\\1" major "${line}")
        set(${result} "${major}" PARENT_SCOPE)
    endif()
endfunction()

function(latecu_settle_cuda_major)
    latecu_find_cuda_major(major)
    get_property(names GLOBAL PROPERTY LATECU_DROPIN_NAMES)
    foreach(name IN LISTS names ITEMS cudart)
        if(name STREQUAL "nvml") # It comes with the driver, and both drop-ins are the same.
            set(choice latecu::dropin_nvml_13)
        elseif(major MATCHES "^(12|13)$")
            set(choice latecu::dropin_${name}_${major})
        else()
            # No such target exists, so CMake stops with its name, and only if the drop-in is used.
            set(choice latecu::dropin_${name}_needs_a_toolkit_of_CUDA_12_or_13_or_LATECU_CUDA_MAJOR)
        endif()
        set_property(TARGET latecu::dropin_${name} PROPERTY INTERFACE_LINK_LIBRARIES ${choice})
    endforeach()
endfunction()

function(latecu_add_following_dropins)
    if(TARGET latecu::dropin_nvml OR NOT TARGET latecu::dropin_nvml_13)
        return()
    endif()
    get_property(names GLOBAL PROPERTY LATECU_DROPIN_NAMES)
    foreach(name IN LISTS names ITEMS cudart)
        add_library(latecu::dropin_${name} INTERFACE IMPORTED GLOBAL)
    endforeach()
    latecu_settle_cuda_major() # For the checks that the project compiles meanwhile.
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL latecu_settle_cuda_major)
endfunction()

set_property(GLOBAL PROPERTY LATECU_DROPIN_NAMES nvml cublas cublaslt cufft curand cusparse cusolver nvrtc nvjitlink)
