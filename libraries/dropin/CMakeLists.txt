# What every library's drop-in links. It leaves out the driver's exports, so a program may still link -lcuda.
add_library(latecu-dropin-support-archive STATIC
    bind.cpp $<TARGET_OBJECTS:latecu-core> $<TARGET_OBJECTS:latecu-catalog>)
latecu_configure_part(latecu-dropin-support-archive)
target_compile_options(latecu-dropin-support-archive PRIVATE $<TARGET_PROPERTY:latecu-core,COMPILE_OPTIONS>)
set_target_properties(latecu-dropin-support-archive PROPERTIES
    OUTPUT_NAME latecu-dropin-support EXPORT_NAME dropin-support-archive)

# As with the driver's drop-in, users get the archive by its path, so that CMake links C programs as C.
add_library(latecu-dropin-support INTERFACE)
add_library(latecu::dropin_support ALIAS latecu-dropin-support)
add_dependencies(latecu-dropin-support latecu-dropin-support-archive)
set_target_properties(latecu-dropin-support PROPERTIES EXPORT_NAME dropin_support)
target_include_directories(latecu-dropin-support INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(latecu-dropin-support INTERFACE
    $<TARGET_FILE:$<TARGET_NAME:latecu-dropin-support-archive>> Threads::Threads ${CMAKE_DL_LIBS})
