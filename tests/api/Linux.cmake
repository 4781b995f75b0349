# The tests of the suite that need Linux.
target_sources(latecu-tests PRIVATE copy/staging_linux_test.cpp)
target_link_libraries(latecu-tests PRIVATE ${CMAKE_DL_LIBS})

# These two need latecu linked into a binary, and not shared between binaries.
if(LATECU_SHARED)
    return()
endif()

target_sources(latecu-tests PRIVATE core/hot_path_linux_test.cpp core/plugin_linux_test.cpp)
target_link_options(latecu-tests PRIVATE LINKER:--wrap=_Znwm,--wrap=malloc,--wrap=pthread_mutex_lock)

add_library(latecu-test-plugin MODULE core/plugin.cpp)
latecu_configure_target(latecu-test-plugin)
target_link_libraries(latecu-test-plugin PRIVATE latecu::latecu latecu::cpu)
latecu_hide_symbols(latecu-test-plugin)
set_target_properties(latecu-test-plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(latecu-tests latecu-test-plugin)
set_property(SOURCE copy/staging_linux_test.cpp core/plugin_linux_test.cpp
    PROPERTY COMPILE_DEFINITIONS PLUGIN_NAME="$<TARGET_FILE_NAME:latecu-test-plugin>")
