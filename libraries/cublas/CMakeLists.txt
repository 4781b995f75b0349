latecu_add_library(cublas cublas.cpp)
latecu_add_library_dropins(cublas)
