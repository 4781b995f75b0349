# The benchmark's figures need a GPU, and are no test. These check what it says without one, and its chart.
latecu_add_python_test(bench-chart bench ${PROJECT_SOURCE_DIR}/tools/bench/chart.py --check
    ${PROJECT_SOURCE_DIR}/docs/performance.json ${PROJECT_SOURCE_DIR}/docs/bandwidth.svg)

if(TARGET latecu-bench)
    latecu_add_test(bench-without-a-driver LABEL bench COMMAND latecu-bench loading copies
        ENVIRONMENT LATECU_DISABLE=1)
    set_tests_properties(bench-without-a-driver PROPERTIES
        PASS_REGULAR_EXPRESSION "with no driver\n +latecu +[0-9.]+ ms.*copies\n +skipped: .*LATECU_DISABLE")
endif()
