#include "units.hpp"

extern __device__ int shared_total;
extern __managed__ int shared_count;
__device__ int add_total(int value);

__global__ void call_other_unit(int* word) {
    *word = add_total(shared_count);
}

int by_relocatable_code(int added) {
    int* const word = new_word();
    cudaMemcpyToSymbol(shared_total, &added, sizeof added);
    shared_count = 4;
    call_other_unit<<<1, 1>>>(word);
    return value_of(word);
}
