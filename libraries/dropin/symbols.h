/* Names the symbols of the drop-in that is being compiled: LATECU_SYMBOL(table) is latecu_cublas_table. */
#define LATECU_JOIN_AS_IS(name, part) latecu_##name##_##part
#define LATECU_JOIN(name, part) LATECU_JOIN_AS_IS(name, part)
#define LATECU_SYMBOL(part) LATECU_JOIN(LATECU_NAME, part)
