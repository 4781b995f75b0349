# What needs the real cuSPARSE is part of the suite.
target_sources(latecu-tests PRIVATE gpu_test.cpp)
target_link_libraries(latecu-tests PRIVATE latecu::sparse)

add_library(fake-cusparse MODULE fake_cusparse.cpp)
latecu_configure_target(fake-cusparse)

latecu_add_program(latecu-sparse-tests sparse_test.cpp)
target_link_libraries(latecu-sparse-tests PRIVATE latecu::sparse latecu-test-support)
add_dependencies(latecu-sparse-tests fake-cusparse latecu-sim latecu-sim-11.4)

function(add_sparse_test suite library)
    set(driver latecu-sim)
    if(ARGN)
        set(driver ${ARGN})
    endif()
    latecu_add_test(sparse-${suite} LABEL sparse COMMAND latecu-sparse-tests --test-suite=${suite}
        ENVIRONMENT LATECU_DRIVER=$<TARGET_FILE:${driver}> LATECU_CUSPARSE=${library})
endfunction()

add_sparse_test(present $<TARGET_FILE:fake-cusparse>)
add_sparse_test(too-new $<TARGET_FILE:fake-cusparse> latecu-sim-11.4)
add_sparse_test(absent ${CMAKE_CURRENT_BINARY_DIR}/no-such-cusparse)
add_sparse_test(impostor $<TARGET_FILE:latecu-sim-11.4>)
