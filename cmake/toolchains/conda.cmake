# conda-forge's g++, which builds against the C library of its sysroot package and not this machine's. The variable
# LATECU_CONDA_TOOLCHAIN names the environment that holds gxx_linux-64 and sysroot_linux-64.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR x86_64)

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES LATECU_CONDA_TOOLCHAIN)
set(CMAKE_C_COMPILER ${LATECU_CONDA_TOOLCHAIN}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${LATECU_CONDA_TOOLCHAIN}/bin/x86_64-conda-linux-gnu-g++)

set(CMAKE_FIND_ROOT_PATH ${LATECU_CONDA_TOOLCHAIN}/x86_64-conda-linux-gnu/sysroot)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
