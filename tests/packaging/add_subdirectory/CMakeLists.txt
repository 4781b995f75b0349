cmake_minimum_required(VERSION 3.22)
project(consumer C CXX)
enable_testing()

add_subdirectory(${LATECU_SOURCE} latecu)
add_subdirectory(../programs programs)

latecu_find_kernel_compiler(kernel_compiler)
if(kernel_compiler)
    add_subdirectory(../kernels kernels)
endif()
