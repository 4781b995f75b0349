latecu_add_program(latecu-ptx-checks-tests early_reads.cpp findings.cpp footprints.cpp overruns.cpp races.cpp
    threads.cpp unwritten.cpp warps.cpp)
target_link_libraries(latecu-ptx-checks-tests PRIVATE latecu-ptx-test-host)
latecu_add_test(ptx-checks LABEL sim COMMAND latecu-ptx-checks-tests ENVIRONMENT ${allow_racing_kernels})
