# Gives a target the project's language level and warnings. Nothing here reaches a target of the user's.
function(latecu_configure_target target)
    set_target_properties(${target} PROPERTIES CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF)
    if(MSVC)
        target_compile_options(${target} PRIVATE
            /W4 /utf-8 /bigobj /permissive- /Zc:preprocessor $<$<BOOL:${LATECU_WARNINGS_AS_ERRORS}>:/WX>)
        target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS)
    else()
        # Options are structs that callers fill in part, which -Wextra would otherwise flag.
        target_compile_options(${target} PRIVATE
            -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
            $<$<BOOL:${LATECU_WARNINGS_AS_ERRORS}>:-Werror>)
        # At -O3, GCC 12 sees an overlapping copy in "text" + std::string().
        if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
            target_compile_options(${target} PRIVATE -Wno-restrict)
        endif()
    endif()
endfunction()

# A static build hides all of a library's symbols. A shared one leaves the choice to the linker and exports.map.
function(latecu_set_visibility target)
    get_target_property(type ${target} TYPE)
    set(visibility hidden)
    if(LATECU_SHARED AND NOT type STREQUAL "STATIC_LIBRARY")
        set(visibility default)
    endif()
    set_target_properties(${target} PROPERTIES
        POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET ${visibility} VISIBILITY_INLINES_HIDDEN ON)
    # GCC makes the standard library's inline tables "unique", whatever the visibility, and one such symbol keeps a
    # user's plugin from ever being unloaded.
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
        target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-gnu-unique>)
    endif()
    if(type STREQUAL "SHARED_LIBRARY" AND NOT APPLE)
        set(script "${PROJECT_SOURCE_DIR}/cmake/exports.map")
        target_link_options(${target} PRIVATE "LINKER:--version-script=${script}")
        set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${script}")
    endif()
endfunction()

# Configures a library, or objects that go into one.
function(latecu_configure_part target)
    latecu_configure_target(${target})
    latecu_set_visibility(${target})
    latecu_optimise_for_size(${target})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
    # Only fmt's headers are used.
    target_include_directories(${target} SYSTEM PRIVATE
        $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
endfunction()

# Adds the C++ library latecu::<name>: the core for "latecu", otherwise an optional part on top of it.
function(latecu_add_library name)
    if(name STREQUAL "latecu")
        set(target latecu)
    else()
        set(target latecu-${name})
    endif()
    if(LATECU_SHARED OR "STATIC" IN_LIST ARGN)
        add_library(${target} ${ARGN})
    else()
        add_library(${target} STATIC ${ARGN})
    endif()
    set_property(GLOBAL APPEND PROPERTY LATECU_LIBRARIES ${target})
    add_library(latecu::${name} ALIAS ${target})
    latecu_configure_part(${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name}
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    target_compile_features(${target} PUBLIC cxx_std_20)
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
    if(NOT target STREQUAL "latecu")
        target_link_libraries(${target} PUBLIC latecu)
    endif()
endfunction()

# For a part that linking alone turns on: has the linker pull in the file that defines the C function `anchor`. The part
# has to be static in every build, since nothing in a program refers to it, and a linker would drop a shared one.
function(latecu_anchor target anchor)
    if(APPLE OR (WIN32 AND CMAKE_SIZEOF_VOID_P EQUAL 4))
        set(anchor _${anchor})
    endif()
    if(MSVC)
        target_link_options(${target} INTERFACE /INCLUDE:${anchor})
    else()
        target_link_options(${target} INTERFACE LINKER:-u,${anchor})
    endif()
endfunction()

# For a part that C programs link. A project that has only C links with a compiler that leaves the C++ runtime out.
function(latecu_link_cpp_runtime_for_c target)
    set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
    list(FILTER runtime INCLUDE REGEX "^((std)?c\\+\\+|m)$")
    foreach(library IN LISTS runtime)
        target_link_libraries(${target} INTERFACE $<$<LINK_LANGUAGE:C>:${library}>)
    endforeach()
endfunction()

# Adds a program of the project's own: a tool, an example or a test. They all land in bin/.
function(latecu_add_program target)
    add_executable(${target} ${ARGN})
    latecu_configure_target(${target})
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    # A sanitized simulator takes the C++ half of the sanitizers' runtime from the program, even from one in C.
    if(CMAKE_CXX_FLAGS MATCHES "sanitize")
        set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
    endif()
endfunction()

# Lists the targets of a source folder and of all that it adds.
function(latecu_list_targets result folder)
    get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
    get_directory_property(children DIRECTORY "${folder}" SUBDIRECTORIES)
    foreach(child IN LISTS children)
        latecu_list_targets(more "${child}")
        list(APPEND targets ${more})
    endforeach()
    set(${result} ${targets} PARENT_SCOPE)
endfunction()

# Leaves a parent project to build only those libraries that it uses.
function(latecu_build_libraries_on_demand)
    latecu_list_targets(targets "${PROJECT_SOURCE_DIR}")
    foreach(target IN LISTS targets)
        get_target_property(type ${target} TYPE)
        if(NOT type STREQUAL "EXECUTABLE" AND NOT LATECU_BUILD_TESTS)
            set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
        endif()
    endforeach()
endfunction()
