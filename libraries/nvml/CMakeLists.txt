latecu_add_library(nvml readings.cpp)
latecu_add_product_dropins(nvml)
