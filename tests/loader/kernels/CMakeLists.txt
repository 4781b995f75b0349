# The same program passes on a GPU.
latecu_find_kernel_compiler(has_clang clang)
if(NOT has_clang)
    latecu_skip_test(default-image loader clang)
    return()
endif()

latecu_add_program(latecu-default-image-tests default_image.cpp)
target_link_libraries(latecu-default-image-tests PRIVATE latecu::latecu latecu-test-support)
set_target_properties(latecu-default-image-tests PROPERTIES LATECU_PACK TRUE)
latecu_add_kernels(latecu-default-image-tests by_default SOURCES lock.cu COMPILER clang)
add_dependencies(latecu-default-image-tests latecu-sim)
latecu_add_test(default-image LABEL loader COMMAND latecu-default-image-tests
    ENVIRONMENT LATECU_DRIVER=$<TARGET_FILE:latecu-sim>)
