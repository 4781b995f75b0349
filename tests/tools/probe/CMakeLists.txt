latecu_add_program(latecu-probe-tests ../../loader/diagnosis/capabilities.cpp)
target_link_libraries(latecu-probe-tests PRIVATE latecu::latecu latecu-test-support)
add_dependencies(latecu-probe-tests latecu-sim)

# The command's tests need the command, and the loader's purpose-built libraries.
if(TARGET latecu-probe AND TARGET fake-driver)
    add_library(fake-faulty MODULE faulty_driver.cpp)
    latecu_configure_target(fake-faulty)
    set_target_properties(fake-faulty PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fakes)
    if(NOT WIN32)
        target_compile_options(fake-faulty PRIVATE -fno-sanitize=all)
    endif()

    target_sources(latecu-probe-tests PRIVATE
        command.cpp ../../loader/machine.cpp ${PROJECT_SOURCE_DIR}/tools/probe/checks.cpp)
    target_compile_definitions(latecu-probe-tests PRIVATE
        FAKE_SUFFIX="${CMAKE_SHARED_LIBRARY_SUFFIX}" PROGRAM_SUFFIX="${CMAKE_EXECUTABLE_SUFFIX}")
    target_link_libraries(latecu-probe-tests PRIVATE nlohmann_json::nlohmann_json)
    add_dependencies(latecu-probe-tests latecu-probe latecu-sim-11.4 latecu-sim-12.0 fake-driver fake-faulty
        fake-math-13 fake-math-with-kernels)
endif()

latecu_add_test(probe LABEL probe COMMAND latecu-probe-tests ENVIRONMENT LATECU_DRIVER=$<TARGET_FILE:latecu-sim>)
