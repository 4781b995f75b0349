latecu_add_library(sparse sparse.cpp)
latecu_add_product_dropins(cusparse)
