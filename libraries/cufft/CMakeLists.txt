latecu_add_library(cufft cufft.cpp)
latecu_add_product_dropins(cufft)
