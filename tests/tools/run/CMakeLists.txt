# latecu-run's report on a program as nvcc builds it. tests/packaging/check_run.py tests how it starts programs.
# nvcc builds only for this machine, with no sanitizer, and compresses its fatbins.
if(NOT TARGET latecu-run OR NOT LATECU_DECOMPRESSORS OR CMAKE_CROSSCOMPILING OR CMAKE_CXX_FLAGS MATCHES "sanitize")
    return()
endif()
get_property(has_host_stacks GLOBAL PROPERTY LATECU_HAS_HOST_STACKS)
latecu_find_kernel_compiler(has_nvcc nvcc)
if(NOT has_nvcc OR NOT has_host_stacks)
    latecu_skip_test(latecu-run-report tools "nvcc and libbacktrace")
    return()
endif()

# One object is both a program and a plugin.
set(source ${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cu)
set(nvcc ${LATECU_NVCC} -arch=sm_80 -cudart shared)
add_custom_command(OUTPUT mistakes mistakes.so BYPRODUCTS mistakes.o DEPENDS ${source} VERBATIM
    COMMAND ${nvcc} -g -lineinfo -Xcompiler=-fPIC -c ${source}
    COMMAND ${nvcc} mistakes.o -o mistakes
    COMMAND ${nvcc} mistakes.o -shared -Xlinker=-Bsymbolic -o mistakes.so)
add_custom_target(latecu-run-mistakes ALL DEPENDS mistakes mistakes.so)
add_dependencies(latecu-run-mistakes latecu-run)

latecu_add_python_test(latecu-run-report tools ${CMAKE_CURRENT_SOURCE_DIR}/check_report.py
    $<TARGET_FILE:latecu-run> ${CMAKE_CURRENT_BINARY_DIR}/mistakes)
