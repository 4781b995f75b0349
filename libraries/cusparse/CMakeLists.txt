latecu_add_library(sparse sparse.cpp)
