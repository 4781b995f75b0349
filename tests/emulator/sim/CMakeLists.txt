latecu_add_program(latecu-sim-tests between_streams.cpp checks.cpp controls.cpp findings.cpp gpu_models.cpp leaks.cpp stand_ins.cpp)
target_link_libraries(latecu-sim-tests PRIVATE latecu::latecu latecu-test-support nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
if(TARGET latecu-test-plugin)
    add_dependencies(latecu-sim-tests latecu-test-plugin)
    set_property(SOURCE leaks.cpp PROPERTY COMPILE_DEFINITIONS PLUGIN_PATH="$<TARGET_FILE:latecu-test-plugin>")
endif()

foreach(simulator latecu-sim-11.4 latecu-sim-12.0 latecu-sim)
    add_dependencies(latecu-sim-tests ${simulator})
    latecu_add_test(${simulator}-itself LABEL sim COMMAND latecu-sim-tests
        ENVIRONMENT LATECU_DRIVER=$<TARGET_FILE:${simulator}>)
endforeach()

# Only a build with no JSON library uses this file, so it is compiled here for the warnings and for clang-tidy.
add_library(latecu-findings-without-json OBJECT ${PROJECT_SOURCE_DIR}/emulator/findings/sarif_absent.cpp)
latecu_configure_target(latecu-findings-without-json)
target_include_directories(latecu-findings-without-json PRIVATE ${PROJECT_SOURCE_DIR})
