# The groups `cpu` and `checks`. It is a program of its own, so that no other group finds the CPU device or weighs it.
latecu_find_kernel_compiler(kernel_compiler)
if(NOT kernel_compiler)
    message(STATUS "latecu: latecu-bench will skip the CPU device, since ${kernel_compiler_ADVICE}")
    return()
endif()

latecu_add_program(latecu-bench-cpu main.cpp kernel_rows.cpp overhead_rows.cpp workloads.cpp loops.cpp
    device_runner.cpp loop_runner.cpp pocl_runner.cpp)
latecu_add_kernels(latecu-bench-cpu everyday_kernels SOURCES kernels.cu ARCHITECTURES 75)
latecu_embed(latecu-bench-cpu everyday_source kernels.cu)
set_source_files_properties(loops.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS TRUE)
target_link_libraries(latecu-bench-cpu PRIVATE latecu-bench-common latecu::cpu ${CMAKE_DL_LIBS})
target_compile_definitions(latecu-bench-cpu PRIVATE SIMULATOR="$<TARGET_FILE:latecu-sim>")
add_dependencies(latecu-bench-cpu latecu-sim)
set_target_properties(latecu-bench-cpu PROPERTIES LATECU_PACK_ONLY TRUE)
add_dependencies(latecu-bench latecu-bench-cpu)
