# A C project whose programs call NVIDIA's libraries. latecu is installed, or in the folder LATECU_SOURCE.
cmake_minimum_required(VERSION 3.22)
if(PROJECT_NAME) # The folder has added itself.
    return()
endif()
project(libraries C)

if(LATECU_SOURCE)
    add_subdirectory(${LATECU_SOURCE} latecu)
else()
    find_package(latecu REQUIRED COMPONENTS dropin_cublas)
endif()

add_executable(versions versions.c)
target_link_libraries(versions PRIVATE latecu::dropin_cublas latecu::dropin_nvml)

# What find_package(CUDAToolkit) leaves behind, here after latecu has been found. From a function, that is only the cache.
if(NOT CUDAToolkit_BIN_DIR)
    set(CUDAToolkit_VERSION 12.4.131)
endif()
add_subdirectory(. again)

add_compile_options(-include stdio.h) # A drop-in's assembly must not get it.
latecu_add_dropin(maths FILE ${MATHS} MATCHING "^(cufft|fake_|str)")
add_executable(from-file from_file.c)
target_link_libraries(from-file PRIVATE maths)
