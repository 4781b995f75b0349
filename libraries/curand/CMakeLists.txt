latecu_add_library(curand curand.cpp)
latecu_add_library_dropins(curand)
