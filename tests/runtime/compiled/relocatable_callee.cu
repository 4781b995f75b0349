// Compiled with -rdc=true. relocatable_caller.cu uses all that it defines.
__device__ int shared_total = 300;
__managed__ int shared_count = 1;

__device__ int add_total(int value) {
    return value + shared_total;
}
