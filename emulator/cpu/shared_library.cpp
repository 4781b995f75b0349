// For latecu-run, the CPU device is also built as a libcuda.so.1. The loader tells it from a GPU's driver by this
// export.
extern "C" void latecu_cpu_driver() {}
