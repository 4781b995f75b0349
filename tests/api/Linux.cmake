# The tests of the suite that need Linux.
target_sources(latecu-tests PRIVATE staging_process_test.cpp)
target_link_libraries(latecu-tests PRIVATE ${CMAKE_DL_LIBS})

# These two need latecu linked into a binary, and not shared between binaries.
if(LATECU_SHARED)
    return()
endif()

target_sources(latecu-tests PRIVATE hot_path_test.cpp)
target_link_options(latecu-tests PRIVATE LINKER:--wrap=_Znwm,--wrap=malloc,--wrap=pthread_mutex_lock)

add_library(latecu-test-plugin MODULE plugin.cpp)
latecu_configure_target(latecu-test-plugin)
target_link_libraries(latecu-test-plugin PRIVATE latecu::latecu)
latecu_hide_symbols(latecu-test-plugin)
set_target_properties(latecu-test-plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(latecu-tests latecu-test-plugin)
set_property(SOURCE staging_process_test.cpp TARGET_DIRECTORY latecu-tests
    PROPERTY COMPILE_DEFINITIONS PLUGIN_NAME="$<TARGET_FILE_NAME:latecu-test-plugin>")
