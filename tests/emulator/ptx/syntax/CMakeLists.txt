latecu_add_program(latecu-ptx-syntax-tests accepted.cpp refused.cpp tree.cpp fuzz.cpp)
target_link_libraries(latecu-ptx-syntax-tests PRIVATE latecu-ptx latecu-support latecu-test-support)
latecu_add_test(ptx-syntax LABEL sim COMMAND latecu-ptx-syntax-tests)

find_program(LATECU_PTXAS ptxas PATHS /usr/local/cuda/bin)
if(LATECU_PTXAS AND NOT CMAKE_CROSSCOMPILING)
    target_compile_definitions(latecu-ptx-syntax-tests PRIVATE LATECU_PTXAS="${LATECU_PTXAS}")
endif()
