# Programs in CMake's CUDA language that link latecu's runtime in place of NVIDIA's.
cmake_minimum_required(VERSION 3.22)
set(CMAKE_CUDA_ARCHITECTURES 75)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
project(consumer CUDA)
find_package(latecu REQUIRED COMPONENTS dropin_cudart)

add_executable(reverse reverse.cu)
target_link_libraries(reverse PRIVATE latecu::dropin_cudart)

add_executable(separable reverse.cu mirror.cu)
set_target_properties(separable PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_compile_definitions(separable PRIVATE SEPARABLE)
target_link_libraries(separable PRIVATE latecu::dropin_cudart latecu::cpu)
