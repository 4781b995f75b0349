# latecu::dropin takes the place of -lcuda, and latecu::headers that of the toolkit's headers.

# The thread sanitizer cannot see the synchronisation in assembly, and would report races that are not there.
string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
get_directory_property(options COMPILE_OPTIONS)
latecu_platform_has_stubs(assembly)
if("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${config}} ${options}" MATCHES "sanitize=[a-z,]*thread")
    set(assembly FALSE)
endif()

# Always static: each binary that calls the driver has exports of its own, and shows them to no other.
add_library(latecu-dropin-archive STATIC status.cpp $<TARGET_OBJECTS:latecu-core>)
if(assembly)
    target_sources(latecu-dropin-archive PRIVATE exports.S bind.cpp)
    # Handing it to the C compiler gives it the project's flags for the target, and spares a parent another language.
    set_source_files_properties(exports.S PROPERTIES LANGUAGE C COMPILE_OPTIONS "-xassembler-with-cpp;-w")
    latecu_ignore_forced_includes(latecu-dropin-archive C)
else()
    target_sources(latecu-dropin-archive PRIVATE exports_portable.cpp)
endif()
latecu_configure_target(latecu-dropin-archive)
target_include_directories(latecu-dropin-archive PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_options(latecu-dropin-archive PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:$<TARGET_PROPERTY:latecu-core,COMPILE_OPTIONS>>)
set_target_properties(latecu-dropin-archive PROPERTIES
    OUTPUT_NAME latecu-dropin EXPORT_NAME dropin-archive
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# Users get the archive by its path. Given the target, CMake would see its C++ sources and link C programs as C++.
add_library(latecu-dropin INTERFACE)
add_library(latecu::dropin ALIAS latecu-dropin)
add_dependencies(latecu-dropin latecu-dropin-archive)
set_target_properties(latecu-dropin PROPERTIES EXPORT_NAME dropin)
target_include_directories(latecu-dropin INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(latecu-dropin INTERFACE
    $<TARGET_FILE:$<TARGET_NAME:latecu-dropin-archive>> Threads::Threads ${CMAKE_DL_LIBS})

add_library(latecu-headers INTERFACE)
add_library(latecu::headers ALIAS latecu-headers)
set_target_properties(latecu-headers PROPERTIES EXPORT_NAME headers)
target_include_directories(latecu-headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/latecu/cuda>)
