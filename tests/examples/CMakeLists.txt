if(LATECU_BUILD_EXAMPLES)
    add_subdirectory(pictures)
    add_subdirectory(simulator_test)
    add_subdirectory(spectrum)
    add_subdirectory(vector_add)

    # These run their real kernels on the simulator, with every check, and say what they did.
    function(add_example_run name says)
        latecu_add_test(example-${name} LABEL example COMMAND ${ARGN}
            ENVIRONMENT LATECU_DRIVER=$<TARGET_FILE:latecu-sim> LATECU_SIM_CHECK=all)
        set_tests_properties(example-${name} PROPERTIES PASS_REGULAR_EXPRESSION "${says}")
    endfunction()
    add_example_run(vector-add "on the GPU: 0 sums are wrong" vector-add 10000)
    add_example_run(driver-api "first 21, last 65556, sum 2148827136" driver-api)
    add_example_run(heat "The result is right" heat 100)
    set_tests_properties(example-heat PROPERTIES SKIP_REGULAR_EXPRESSION "Nothing was computed")
endif()
