# latecu_add_kernels(<target> <name> SOURCES <file>... [COMPILER nvcc|clang] [ARCHITECTURES <number>...]
#                    [INCLUDE_DIRECTORIES <folder>...] [DEFINITIONS <name[=value]>...] [OPTIONS <option>...]
#                    [DEPENDS <file or target>...])
#
# Compiles CUDA sources into one image, and builds it into a target as <name>::image, declared in the header <name>.hpp.
# The sources also get the target's own include folders and definitions. See docs/compiling-kernels.md.
function(latecu_add_kernels target name)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "COMPILER"
        "SOURCES;ARCHITECTURES;INCLUDE_DIRECTORIES;DEFINITIONS;OPTIONS;DEPENDS")
    _latecu_prepare_embedding(latecu_add_kernels ${target} "${name}" kernels)
    if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
        message(FATAL_ERROR "latecu_add_kernels: write it as latecu_add_kernels(${target} ${name} SOURCES <file>...)")
    endif()
    if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${name}.hpp")
        message(FATAL_ERROR "latecu_add_kernels: your ${name}.hpp would hide the header of that name that this "
            "function writes. Give the image another name, or call your header ${name}.cuh.")
    endif()

    latecu_find_kernel_compiler(compiler ${arg_COMPILER})
    if(NOT compiler)
        message(FATAL_ERROR "latecu_add_kernels: ${compiler_ADVICE}")
    endif()
    string(TOUPPER "LATECU_${compiler}" variable)
    set(program "${${variable}}")
    _latecu_architectures(architectures ${compiler} ${arg_ARCHITECTURES})
    _latecu_absolute(sources ${arg_SOURCES})
    _latecu_absolute(includes ${arg_INCLUDE_DIRECTORIES})

    # nvcc needs a compiler for this machine, which in a cross build the project's is not.
    set(host_compiler "${CMAKE_CUDA_HOST_COMPILER}")
    if(NOT host_compiler AND DEFINED ENV{CUDAHOSTCXX})
        set(host_compiler "$ENV{CUDAHOSTCXX}")
    elseif(NOT host_compiler AND MSVC)
        set(host_compiler "${CMAKE_CXX_COMPILER}")
    endif()

    # In a file, no shell comes between these and the script, and a change to any of them rebuilds the image.
    set(own_headers "$<TARGET_PROPERTY:latecu::latecu,INTERFACE_INCLUDE_DIRECTORIES>")
    list(APPEND includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
    set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>" ${arg_DEFINITIONS})
    set(options ${arg_OPTIONS})
    set(debug "$<CONFIG:Debug,RelWithDebInfo>")
    set(settings "")
    foreach(setting name folder scope method compiler program host_compiler architectures sources own_headers includes
            definitions options debug)
        string(APPEND settings "set(${setting} [==[${${setting}}]==])\n")
    endforeach()
    set(work "${folder}/${name}.work")
    file(GENERATE OUTPUT "${work}/settings.cmake" CONTENT "${settings}" CONDITION $<COMPILE_LANGUAGE:CXX> TARGET ${target})

    set(scripts "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/scripts")
    cmake_policy(SET CMP0116 NEW)
    add_custom_command(
        OUTPUT "${folder}/${name}.cpp" "${folder}/${name}.hpp"
        COMMAND "${CMAKE_COMMAND}" "-Dwork=${work}" -P "${scripts}/kernels.cmake"
        DEPENDS ${sources} "${program}" "${work}/settings.cmake" "${scripts}/kernels.cmake" "${scripts}/array.cmake"
                "${scripts}/compilers.cmake" "${scripts}/exposed.cmake" "${scripts}/fatbin.cmake" ${arg_DEPENDS}
        DEPFILE "${work}/image.d"
        COMMENT "Compiling the kernels of ${name} with ${compiler}"
        VERBATIM)
    _latecu_add_embedded(${target} "${folder}" ${name} hpp ${method})
    target_include_directories(${target} PRIVATE "${own_headers}")
    target_compile_features(${target} PRIVATE cxx_std_20)
endfunction()

# latecu_find_kernel_compiler(<result> [nvcc|clang])
#
# Sets <result> to the compiler that latecu_add_kernels would use: "nvcc", "clang", or nothing. With nothing,
# <result>_ADVICE says what to install. LATECU_KERNEL_COMPILER chooses for calls that do not; LATECU_NVCC and
# LATECU_CLANG hold the programs, and may be set to a path, to a name such as clang++-15, or to OFF.
function(latecu_find_kernel_compiler result)
    set(candidates nvcc clang)
    if(ARGN)
        set(candidates "${ARGN}")
    elseif(LATECU_KERNEL_COMPILER)
        set(candidates "${LATECU_KERNEL_COMPILER}")
    endif()

    set(${result} "" PARENT_SCOPE)
    set(advice "")
    foreach(candidate IN LISTS candidates)
        if(NOT candidate MATCHES "^(nvcc|clang)$")
            message(FATAL_ERROR "latecu: the compiler for kernels is nvcc or clang, not \"${candidate}\"")
        endif()
        string(TOUPPER "LATECU_${candidate}" variable)
        _latecu_resolve_program_name(lack ${variable})
        if(NOT lack)
            cmake_language(CALL _latecu_find_${candidate} lack)
        endif()
        if(NOT lack)
            set(${result} ${candidate} PARENT_SCOPE)
            set(${variable} "${${variable}}" PARENT_SCOPE)
            return()
        endif()
        string(APPEND advice "\n  ${lack}")
    endforeach()
    set(${result}_ADVICE "there is no compiler for CUDA sources.${advice}" PARENT_SCOPE)
endfunction()

# If a variable holds a program's bare name, puts the program's path in its place. Sets `lack` to what is wrong, or to
# nothing, as the next two do.
function(_latecu_resolve_program_name lack variable)
    set(${lack} "" PARENT_SCOPE)
    if(NOT ${variable} OR ${variable} MATCHES "[/\\]")
        return()
    endif()
    find_program(_latecu_program NAMES "${${variable}}" NO_CACHE NO_CMAKE_FIND_ROOT_PATH)
    if(NOT _latecu_program)
        set(${lack} "${variable} names ${${variable}}, which is not on the PATH." PARENT_SCOPE)
        return()
    endif()
    set(${variable} "${_latecu_program}" CACHE FILEPATH "The program that compiles kernels" FORCE)
    set(${variable} "${_latecu_program}" PARENT_SCOPE) # The name may have been in a variable that hides the cache's.
endfunction()

function(_latecu_find_nvcc lack)
    get_filename_component(beside_projects "${CMAKE_CUDA_COMPILER}" DIRECTORY)
    find_program(LATECU_NVCC nvcc HINTS "${beside_projects}" "${CUDAToolkit_ROOT}" ENV CUDAToolkit_ROOT ENV CUDA_PATH
        ENV CUDA_HOME PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES bin NO_CMAKE_FIND_ROOT_PATH
        DOC "The nvcc that compiles kernels")
    set(${lack} "For nvcc, install the CUDA toolkit 12 or later, or set LATECU_NVCC to its path." PARENT_SCOPE)
    if(LATECU_NVCC)
        execute_process(COMMAND "${LATECU_NVCC}" --version OUTPUT_VARIABLE version ERROR_QUIET)
        if(version MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 12)
            set(${lack} "" PARENT_SCOPE)
        else()
            set(${lack} "${LATECU_NVCC} is not an nvcc of CUDA 12 or later, which C++20 needs." PARENT_SCOPE)
        endif()
    endif()
endfunction()

function(_latecu_find_clang lack)
    set(names clang++)
    foreach(version RANGE 24 14 -1)
        list(APPEND names clang++-${version})
    endforeach()
    find_program(LATECU_CLANG NAMES ${names} NO_CMAKE_FIND_ROOT_PATH DOC "The clang that compiles kernels")
    set(${lack} "For clang, which needs no toolkit, install version 14 or later (apt install clang), or set \
LATECU_CLANG to its path." PARENT_SCOPE)
    if(LATECU_CLANG)
        execute_process(COMMAND "${LATECU_CLANG}" -dumpversion OUTPUT_VARIABLE version ERROR_QUIET)
        execute_process(COMMAND "${LATECU_CLANG}" -print-targets OUTPUT_VARIABLE targets ERROR_QUIET)
        if(version VERSION_GREATER_EQUAL 14 AND targets MATCHES "nvptx64")
            set(${lack} "" PARENT_SCOPE)
        else()
            set(${lack} "${LATECU_CLANG} is not a clang 14 or later that can write PTX." PARENT_SCOPE)
        endif()
    endif()
endfunction()

# Gives the architectures as numbers, oldest first. By default nvcc has the first of each family that it knows.
function(_latecu_architectures result compiler)
    set(architectures ${ARGN})
    if(NOT architectures AND compiler STREQUAL "clang")
        # 52 runs on every GPU, but keeps the old scheduling, in which a lock within a warp starves the other lanes.
        set(architectures 52 75)
    elseif(NOT architectures)
        execute_process(COMMAND "${LATECU_NVCC}" --list-gpu-code OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
        string(REGEX MATCHALL "[0-9]+" known "${known}")
        list(SORT known COMPARE NATURAL)
        set(last_family "")
        foreach(number IN LISTS known)
            math(EXPR family "${number} / 10")
            if(NOT family STREQUAL last_family)
                list(APPEND architectures ${number})
            endif()
            set(last_family ${family})
        endforeach()
    endif()

    list(TRANSFORM architectures REPLACE "^sm_" "")
    foreach(architecture IN LISTS architectures)
        if(NOT architecture MATCHES "^[1-9][0-9]+[af]?$")
            message(FATAL_ERROR "latecu_add_kernels: \"${architecture}\" is not an architecture such as 80 or 90a")
        endif()
    endforeach()
    list(REMOVE_DUPLICATES architectures)
    list(SORT architectures COMPARE NATURAL)
    set(${result} ${architectures} PARENT_SCOPE)
endfunction()

function(_latecu_absolute result)
    set(paths "")
    foreach(path IN LISTS ARGN)
        if(NOT path MATCHES "^\\$<")
            cmake_path(ABSOLUTE_PATH path)
        endif()
        list(APPEND paths "${path}")
    endforeach()
    set(${result} "${paths}" PARENT_SCOPE)
endfunction()
