latecu_add_library(cufft cufft.cpp)
latecu_add_library_dropins(cufft)
