latecu_add_program(latecu-ptx-machine-tests barriers.cpp calls.cpp collectives.cpp divergence.cpp launches.cpp
    memory.cpp shapes.cpp small_blocks.cpp sums.cpp sweeps.cpp system.cpp)
target_link_libraries(latecu-ptx-machine-tests PRIVATE latecu-ptx-test-host)
latecu_add_test(ptx-machine LABEL sim COMMAND latecu-ptx-machine-tests)
