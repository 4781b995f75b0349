latecu_add_library(nvrtc compiler.cpp program.cpp)
