# Compiles every public header alone, and all of them beside the headers that programs use with CUDA.
if(CMAKE_CROSSCOMPILING OR MSVC)
    return()
endif()

latecu_find_nvidia(oldest "cuda-cudart-dev_linux-64-12.0.*/targets/*/include")
latecu_find_nvidia(newest "cuda-cudart-dev_linux-64-13.*/targets/*/include")
foreach(check alone macros traps gcc clang mingw nvcc)
    latecu_add_python_test(headers-${check} headers ${CMAKE_CURRENT_SOURCE_DIR}/check_headers.py ${check}
        --compiler ${CMAKE_CXX_COMPILER}
        --fmt $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>
        --cuda ${oldest} ${newest})
endforeach()
