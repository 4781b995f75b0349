cmake_minimum_required(VERSION 3.22)
project(consumer C CXX)

# The programs of programs/, with nothing changed but that they link the CPU device.
find_package(latecu REQUIRED COMPONENTS cpu)
add_executable(app ../programs/app.cpp)
latecu_embed(app twice_ptx ../programs/twice.ptx)
target_link_libraries(app PRIVATE latecu::latecu latecu::cpu)

add_executable(legacy ../programs/legacy.c)
target_link_libraries(legacy PRIVATE latecu::dropin latecu::headers latecu::cpu)
