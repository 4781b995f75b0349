latecu_add_library(curand curand.cpp)
latecu_add_product_dropins(curand)
