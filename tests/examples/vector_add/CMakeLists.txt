# The promise that vector-add makes: one file that needs nothing of NVIDIA's, and falls back wherever it must.
if(NOT TARGET vector-add OR CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    return()
endif()

latecu_find_nvidia(stubs "cuda-driver-dev_linux-64-*/targets/${CMAKE_SYSTEM_PROCESSOR}-linux/lib/stubs/libcuda.so")
latecu_find_nvidia(drivers "cuda-compat-impl-*/cuda-compat")
set(checks no-driver stub no-gpu)
if(NOT LATECU_SHARED AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize")
    list(APPEND checks runtimes)
endif()
foreach(check IN LISTS checks)
    latecu_add_python_test(example-${check} example ${CMAKE_CURRENT_SOURCE_DIR}/check_example.py ${check}
        $<TARGET_FILE:vector-add> --stubs ${stubs} --drivers ${drivers})
endforeach()
