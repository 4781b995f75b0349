latecu_add_library(nvrtc compiler.cpp program.cpp)
latecu_add_library_dropins(nvrtc)
