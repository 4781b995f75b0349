latecu_add_library(sparse sparse.cpp)
latecu_add_library_dropins(cusparse)
