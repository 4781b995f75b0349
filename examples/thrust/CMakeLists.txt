# An ordinary CUDA project. It needs nvcc and an installed latecu, and no GPU:
#
#     cmake -S examples/thrust -B build-thrust -DCMAKE_PREFIX_PATH=$HOME/.local
#     cmake --build build-thrust && ctest --test-dir build-thrust
cmake_minimum_required(VERSION 3.22)
if(NOT CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 75) # A plain number gives PTX as well as machine code.
endif()
project(thrust-example CXX CUDA)
find_package(latecu REQUIRED)
enable_testing()

add_library(histogram-code OBJECT histogram.cu)
target_compile_features(histogram-code PRIVATE cuda_std_17)
target_compile_options(histogram-code PRIVATE -lineinfo)

# To ship: this program uses a GPU where there is one, and otherwise the CPU.
add_executable(histogram $<TARGET_OBJECTS:histogram-code>)
set_target_properties(histogram PROPERTIES CUDA_RUNTIME_LIBRARY None)
target_link_libraries(histogram PRIVATE latecu::dropin_cudart latecu::cpu)
add_test(NAME anywhere COMMAND histogram)

# To test: this one links NVIDIA's runtime and nothing of latecu's. latecu-run checks it on the simulator.
add_executable(histogram-plain $<TARGET_OBJECTS:histogram-code>)
set_target_properties(histogram-plain PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
add_test(NAME checked COMMAND latecu::run -- $<TARGET_FILE:histogram-plain>)
