if(NOT TARGET simulator-test)
    return()
endif()
set(checked LATECU_DRIVER=$<TARGET_FILE:latecu-sim> LATECU_SIM_CHECK=all)
latecu_add_test(simulator-example LABEL sim COMMAND simulator-test ENVIRONMENT ${checked})

# The same example with its barrier taken out, which is the race that docs/simulator.md shows.
set(example "${PROJECT_SOURCE_DIR}/examples/simulator_test")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${example}/sum.cu")
file(READ "${example}/sum.cu" source)
string(REPLACE "__syncthreads()" "// __syncthreads()" source "${source}")
file(CONFIGURE OUTPUT sum.cu CONTENT "${source}" @ONLY)

latecu_find_kernel_compiler(compiler)
latecu_add_program(simulator-test-with-race "${example}/main.cpp")
latecu_add_kernels(simulator-test-with-race sums SOURCES "${CMAKE_CURRENT_BINARY_DIR}/sum.cu" ARCHITECTURES 75
    OPTIONS $<IF:$<STREQUAL:${compiler},nvcc>,-lineinfo,-gline-directives-only>)
target_link_libraries(simulator-test-with-race PRIVATE latecu::latecu)
latecu_add_test(simulator-example-race LABEL sim COMMAND simulator-test-with-race ENVIRONMENT ${checked})
set_tests_properties(simulator-example-race PROPERTIES
    PASS_REGULAR_EXPRESSION "latecu-sim: kernel 'sum' at [^\n]*sum.cu:[59], [^\n]*race[^\n]*'sum::part'")
