add_library(latecu-recording-driver MODULE recording_driver.cpp)
add_library(latecu-minimal-driver MODULE minimal_driver.c)
foreach(driver latecu-recording-driver latecu-minimal-driver)
    latecu_configure_target(${driver})
    set_target_properties(${driver} PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/dropin WINDOWS_EXPORT_ALL_SYMBOLS ON)
endforeach()

add_library(latecu-dropin-caller-code OBJECT caller.cpp)
latecu_configure_target(latecu-dropin-caller-code)
latecu_add_program(latecu-dropin-caller $<TARGET_OBJECTS:latecu-dropin-caller-code>)
target_link_libraries(latecu-dropin-caller PRIVATE latecu::dropin)
latecu_add_program(latecu-dropin-portable-caller
    $<TARGET_OBJECTS:latecu-dropin-caller-code> ${PROJECT_SOURCE_DIR}/loader/dropin/exports_portable.cpp)
target_link_libraries(latecu-dropin-portable-caller PRIVATE latecu::latecu)

foreach(target latecu-recording-driver latecu-dropin-caller-code latecu-dropin-portable-caller)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
    # Optimising seven hundred functions apiece would take far longer than running them.
    target_compile_options(${target} PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-O0 -g0>)
endforeach()

latecu_add_program(latecu-dropin-tests dropin.cpp)
target_link_libraries(latecu-dropin-tests PRIVATE latecu::dropin latecu::headers latecu::latecu latecu-test-support)
target_compile_definitions(latecu-dropin-tests PRIVATE
    CALLER="$<TARGET_FILE_NAME:latecu-dropin-caller>"
    PORTABLE_CALLER="$<TARGET_FILE_NAME:latecu-dropin-portable-caller>"
    RECORDING_DRIVER="$<TARGET_FILE_NAME:latecu-recording-driver>"
    MINIMAL_DRIVER="$<TARGET_FILE_NAME:latecu-minimal-driver>")
add_dependencies(latecu-dropin-tests
    latecu-dropin-caller latecu-dropin-portable-caller latecu-recording-driver latecu-minimal-driver)
latecu_add_test(dropin LABEL dropin COMMAND latecu-dropin-tests)

if(CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    return()
endif()

latecu_find_nvidia(headers "cuda-cudart-dev_linux-64-*/targets/*/include")
latecu_find_nvidia(stub "cuda-driver-dev_linux-64-*/targets/${CMAKE_SYSTEM_PROCESSOR}-linux/lib/stubs")
foreach(check linking size three-ways runtime)
    latecu_add_python_test(dropin-${check} dropin ${CMAKE_CURRENT_SOURCE_DIR}/check_programs.py ${check}
        --archive $<TARGET_FILE:latecu-dropin-archive> --config=$<CONFIG> --shared $<BOOL:${BUILD_SHARED_LIBS}>
        --simulator $<TARGET_FILE:latecu-sim>
        --headers ${headers} --stub ${stub})
endforeach()
