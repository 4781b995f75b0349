latecu_add_program(latecu-sim-tests checks.cpp controls.cpp gpu_models.cpp stand_ins.cpp)
target_link_libraries(latecu-sim-tests PRIVATE latecu::latecu latecu-test-support)

foreach(simulator latecu-sim-11.4 latecu-sim-12.0 latecu-sim)
    add_dependencies(latecu-sim-tests ${simulator})
    latecu_add_test(${simulator}-itself LABEL sim COMMAND latecu-sim-tests
        ENVIRONMENT LATECU_DRIVER=$<TARGET_FILE:${simulator}>)
endforeach()
