latecu_add_program(latecu-sim-tests driver.cpp streams.cpp memory.cpp kernels.cpp textures.cpp graphs.cpp)
target_link_libraries(latecu-sim-tests PRIVATE latecu::latecu latecu-test-support)

foreach(simulator latecu-sim-11.4 latecu-sim-12.0 latecu-sim)
    add_dependencies(latecu-sim-tests ${simulator})
    latecu_add_test(${simulator}-itself LABEL sim COMMAND latecu-sim-tests
        ENVIRONMENT LATECU_DRIVER=$<TARGET_FILE:${simulator}>)
endforeach()

if(TARGET simulator-test)
    add_dependencies(latecu-sim-tests simulator-test)
    latecu_add_test(simulator-example LABEL sim COMMAND simulator-test
        ENVIRONMENT LATECU_DRIVER=$<TARGET_FILE:latecu-sim>)
endif()
