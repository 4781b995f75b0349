latecu_add_program(latecu-trace-subject subject.cpp)
target_link_libraries(latecu-trace-subject PRIVATE latecu::trace Threads::Threads)

latecu_add_program(latecu-trace-dropin-subject dropin_subject.c)
target_link_libraries(latecu-trace-dropin-subject PRIVATE latecu::dropin latecu::headers latecu::trace)

latecu_add_program(latecu-trace-tests thunks.cpp trace.cpp)
target_link_libraries(latecu-trace-tests PRIVATE latecu::trace latecu-test-support nlohmann_json::nlohmann_json)
add_dependencies(latecu-trace-tests latecu-trace-subject latecu-trace-dropin-subject latecu-sim)

latecu_add_test(trace LABEL trace COMMAND latecu-trace-tests ENVIRONMENT LATECU_DRIVER=$<TARGET_FILE:latecu-sim>)
