# latecu_add_dropin(<name> [FILE <library>] [FUNCTIONS <name>...] ...)
#
# Makes the static library <name>, which takes the place of a shared one and loads it on the first call.
# docs/late-libraries.md describes the arguments.
include_guard(GLOBAL)

# Whether there are stubs for the platform that is being built for.
function(latecu_platform_has_stubs result)
    set(${result} FALSE PARENT_SCOPE)
    if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
    elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$" AND (MINGW OR CMAKE_SYSTEM_NAME STREQUAL "Linux"))
        set(${result} TRUE PARENT_SCOPE)
    elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64" AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
        set(${result} TRUE PARENT_SCOPE)
    endif()
endfunction()

# Compiles a target's sources of one language without the headers that a project forces on every file with -include.
# They are not assembly, and may not be C. CMake cannot take an inherited flag away from a target, so a launcher does.
function(latecu_ignore_forced_includes target language)
    set(launcher "${CMAKE_COMMAND}" -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/scripts/without_forced_includes.cmake" --)
    set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER
        ${launcher} ${CMAKE_${language}_COMPILER_LAUNCHER})
endfunction()

# Builds the drop-in whose exports.inc is in `folder`.
function(latecu_compile_dropin target name cuda_major folder)
    # An installed package keeps the sources beside this file.
    set(root "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/sources")
    if(NOT EXISTS "${root}")
        cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH root)
    endif()
    set(language CXX)
    if(CMAKE_C_COMPILER_LOADED)
        set(language C)
    endif()
    set(exports "${root}/libraries/dropin/exports.S")
    set(instance "${root}/libraries/dropin/instance.c")
    # Handing assembly to the compiler gives it the project's flags, and spares the project another language.
    set_source_files_properties("${exports}" "${instance}" PROPERTIES LANGUAGE ${language} SKIP_LINTING ON
        SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
    set_source_files_properties("${exports}" PROPERTIES COMPILE_OPTIONS "-xassembler-with-cpp;-w")
    set_source_files_properties("${instance}" PROPERTIES COMPILE_OPTIONS -w)

    add_library(${target} STATIC "${exports}" "${instance}")
    latecu_ignore_forced_includes(${target} ${language})
    target_include_directories(${target} BEFORE PRIVATE "${folder}" "${root}")
    target_compile_definitions(${target} PRIVATE LATECU_NAME=${name} LATECU_CUDA_MAJOR=${cuda_major})
    target_link_libraries(${target} PUBLIC latecu::dropin_support)
    set_target_properties(${target} PROPERTIES
        POSITION_INDEPENDENT_CODE ON ${language}_VISIBILITY_PRESET hidden INTERPROCEDURAL_OPTIMIZATION OFF)
endfunction()

# Reads the C functions that a shared library or a DLL exports, and the name by which programs ask for it.
function(latecu_read_exports file functions_result name_result)
    if(NOT EXISTS "${file}" OR IS_DIRECTORY "${file}")
        message(FATAL_ERROR "latecu_add_dropin: there is no file ${file}")
    elseif(NOT CMAKE_OBJDUMP)
        message(FATAL_ERROR "latecu_add_dropin: FILE needs objdump. Install it, or give FUNCTIONS.")
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    execute_process(COMMAND "${CMAKE_COMMAND}" -E env LC_ALL=C "${CMAKE_OBJDUMP}" -p -T "${file}"
        OUTPUT_VARIABLE dump ERROR_VARIABLE complaint)
    cmake_path(GET file FILENAME own_name)

    # Names that start with an underscore are C++'s or the system's.
    set(function_name "[A-Za-z][A-Za-z0-9_]*")
    string(REPLACE "\n" "\n\n" dump "${dump}")
    string(REGEX REPLACE "[][]" "|" dump "${dump}")
    if(dump MATCHES "\\|Ordinal/Name Pointer\\| Table[^\n]*((\n\n\t[^\n]*)*)")
        string(REGEX MATCHALL "\\|[^\n]* ${function_name}\n" lines "${CMAKE_MATCH_1}\n")
    else()
        string(REGEX MATCHALL "\n[0-9a-f]+ [g ][w ]..[i ]D[F ] \\.text[^\n]* ${function_name}\n" lines "${dump}")
        if(dump MATCHES "\n +SONAME +([^\n]+)")
            set(own_name "${CMAKE_MATCH_1}")
        endif()
    endif()
    list(TRANSFORM lines REPLACE ".* ([^ ]+)\n" "\\1")
    if(NOT lines)
        message(FATAL_ERROR "latecu_add_dropin: ${file} is not a shared library with C functions. ${complaint}")
    endif()
    set(${functions_result} "${lines}" PARENT_SCOPE)
    set(${name_result} "${own_name}" PARENT_SCOPE)
endfunction()

# Some libraries export a function of the C library's too. A stub for that would catch the loader's own calls.
function(latecu_leave_out_libc list)
    set(compilers ${CMAKE_C_COMPILER} ${CMAKE_CXX_COMPILER})
    list(GET compilers 0 compiler)
    execute_process(COMMAND "${compiler}" -print-file-name=libc.so.6
        OUTPUT_VARIABLE libc OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    if(IS_ABSOLUTE "${libc}")
        latecu_read_exports("${libc}" taken own_name)
        list(REMOVE_ITEM ${list} ${taken})
        set(${list} "${${list}}" PARENT_SCOPE)
    endif()
endfunction()

# Writes `text` as a C string.
function(latecu_quote result text)
    string(REGEX REPLACE "([\"\\])" "\\\\\\1" text "${text}")
    set(${result} "\"${text}\"" PARENT_SCOPE)
endfunction()

function(latecu_add_dropin name)
    set(kinds TEXT INTEGER FLOAT DOUBLE)
    list(TRANSFORM kinds PREPEND RETURNS_ OUTPUT_VARIABLE kind_keywords)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "FILE;MATCHING;TITLE;NOT_INITIALIZED;NOT_SUPPORTED;CUDA_MAJOR"
        "FUNCTIONS;FILE_NAMES;${kind_keywords}")
    set(identifier "^[A-Za-z_][A-Za-z0-9_]*$")
    latecu_platform_has_stubs(possible)
    if(NOT possible)
        message(FATAL_ERROR "latecu_add_dropin needs 64-bit Linux on x86-64 or aarch64, or MinGW on x86-64")
    elseif(DEFINED arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "latecu_add_dropin: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
    elseif(NOT name MATCHES "${identifier}")
        message(FATAL_ERROR "latecu_add_dropin: the name \"${name}\" is not a C identifier")
    endif()

    set(functions ${arg_FUNCTIONS})
    if(DEFINED arg_FILE)
        cmake_path(ABSOLUTE_PATH arg_FILE NORMALIZE)
        latecu_read_exports("${arg_FILE}" exported own_name)
        latecu_leave_out_libc(exported)
        if(DEFINED arg_MATCHING)
            list(FILTER exported INCLUDE REGEX "${arg_MATCHING}")
        endif()
        list(APPEND functions ${exported})
        list(APPEND arg_FILE_NAMES "${own_name}")
    endif()
    foreach(keyword IN LISTS kind_keywords)
        list(APPEND functions ${arg_${keyword}})
    endforeach()
    if(NOT functions OR NOT arg_FILE_NAMES)
        message(FATAL_ERROR "latecu_add_dropin: ${name} needs a FILE with functions that match, or FUNCTIONS and FILE_NAMES")
    endif()
    list(REMOVE_DUPLICATES functions)
    list(REMOVE_DUPLICATES arg_FILE_NAMES)

    if(NOT DEFINED arg_TITLE)
        set(arg_TITLE "${name}")
    endif()
    if(NOT DEFINED arg_NOT_INITIALIZED)
        set(arg_NOT_INITIALIZED 1)
    endif()
    if(NOT DEFINED arg_NOT_SUPPORTED)
        set(arg_NOT_SUPPORTED ${arg_NOT_INITIALIZED})
    endif()
    if(NOT DEFINED arg_CUDA_MAJOR)
        set(arg_CUDA_MAJOR 0)
    endif()
    foreach(number NOT_INITIALIZED NOT_SUPPORTED CUDA_MAJOR)
        if(NOT arg_${number} MATCHES "^-?[0-9]+$")
            message(FATAL_ERROR "latecu_add_dropin: ${number} must be a whole number, not \"${arg_${number}}\"")
        endif()
    endforeach()

    string(TOUPPER "LATECU_${name}" variable)
    latecu_quote(title "${arg_TITLE}")
    set(text "/* Generated by latecu_add_dropin. */\n#define LATECU_TITLE ${title}\n#define LATECU_VARIABLE \"${variable}\"\n")
    string(APPEND text "#define LATECU_NOT_INITIALIZED ${arg_NOT_INITIALIZED}\n")
    string(APPEND text "#define LATECU_NOT_SUPPORTED ${arg_NOT_SUPPORTED}\n#define LATECU_FILE_NAMES")
    foreach(file_name IN LISTS arg_FILE_NAMES)
        latecu_quote(file_name "${file_name}")
        string(APPEND text " ${file_name},")
    endforeach()
    foreach(kind IN LISTS kinds)
        foreach(function IN LISTS arg_RETURNS_${kind})
            string(TOLOWER ${kind} returns_of_${function})
        endforeach()
    endforeach()
    set(lines "")
    foreach(function IN LISTS functions)
        if(NOT function MATCHES "${identifier}")
            message(FATAL_ERROR "latecu_add_dropin: the function \"${function}\" is not a C identifier")
        elseif(DEFINED returns_of_${function})
            set(returns ${returns_of_${function}})
        elseif(function MATCHES "((Error|Status)(String|Name)|GetLastError)$")
            set(returns text)
        else()
            set(returns status)
        endif()
        string(APPEND lines "LATECU_EXPORT(${function}, ${returns})\n")
    endforeach()

    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.dropin")
    file(CONFIGURE OUTPUT "${folder}/exports.inc" CONTENT "@text@\n@lines@" @ONLY)
    file(CONFIGURE OUTPUT "${folder}/include/latecu_${name}.h" @ONLY CONTENT [[
/* Generated by latecu_add_dropin. */
#pragma once

#include <latecu/latecu.h>

#ifdef __cplusplus
extern "C"
#endif
latecu_library latecu_@name@_library(void);
]])
    latecu_compile_dropin(${name} ${name} ${arg_CUDA_MAJOR} "${folder}")
    target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${folder}/include>")
    # In the linker's path, an archive called libcudnn.a would be taken for the real one.
    set_target_properties(${name} PROPERTIES OUTPUT_NAME ${name}-dropin)
endfunction()
