latecu_add_program(latecu-ptx-checks-tests races.cpp unwritten.cpp)
target_link_libraries(latecu-ptx-checks-tests PRIVATE latecu-ptx-test-host)
latecu_add_test(ptx-checks LABEL sim COMMAND latecu-ptx-checks-tests)
