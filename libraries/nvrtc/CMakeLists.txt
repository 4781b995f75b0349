latecu_add_library(nvrtc compiler.cpp program.cpp)
latecu_add_product_dropins(nvrtc)
