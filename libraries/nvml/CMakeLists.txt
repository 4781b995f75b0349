latecu_add_library(nvml readings.cpp)
latecu_add_library_dropins(nvml)
