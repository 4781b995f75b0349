latecu_add_program(latecu-ptx-arithmetic-tests approximate.cpp operands.cpp)
target_link_libraries(latecu-ptx-arithmetic-tests PRIVATE latecu-ptx-test-host)
latecu_add_test(ptx-arithmetic LABEL emulator/ptx/arithmetic COMMAND latecu-ptx-arithmetic-tests)
