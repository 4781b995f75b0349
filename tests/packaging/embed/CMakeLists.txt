cmake_minimum_required(VERSION 3.22)
project(embed CXX)

find_package(latecu 0.1 REQUIRED)

# Four libraries embed different files under one name.
set(index 0)
foreach(type SHARED SHARED STATIC STATIC)
    file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/${index}.txt" ${index})
    add_library(part${index} ${type} part.cpp)
    target_compile_definitions(part${index} PRIVATE FIRST_BYTE=first_byte${index})
    latecu_embed(part${index} bytes "${CMAKE_CURRENT_BINARY_DIR}/${index}.txt")
    math(EXPR index "${index} + 1")
endforeach()
set_target_properties(part3 PROPERTIES CXX_STANDARD 98 CXX_EXTENSIONS OFF)

# This is how CMake itself makes PTX.
add_library(compiled OBJECT compiled.cpp)
set_target_properties(compiled PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)

add_executable(whole main.cpp)
target_link_libraries(whole PRIVATE part0 part1 part2 part3)
latecu_embed(whole object $<TARGET_OBJECTS:compiled>)
# The C library has a header of this name, which all its others include.
latecu_embed(whole features "${CMAKE_CURRENT_BINARY_DIR}/3.txt")
latecu_embed(whole large "${LARGE_FILE}")
