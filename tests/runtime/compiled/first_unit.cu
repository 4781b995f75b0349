#include "units.hpp"

#include <cstdlib>

namespace {

__device__ int total = 100;
__constant__ int step = 10;
__managed__ int count = 1;

__global__ void add_variables(int* word) {
    *word = total += step + count++;
}

template <class Function>
__global__ void apply(int* word, Function function) {
    *word = function(blockDim.x * gridDim.y);
}

struct Add {
    __device__ int operator()(int threads) const { return addend + threads; }

    int addend;
};

struct Table {
    int words[1000];
};

__global__ void read_last(int* word, char offset, Table table) {
    *word = table.words[999] + offset;
}

/// Made before the driver starts, and so destroyed after it may have shut down.
const struct Outermost {
    ~Outermost() {
        void* memory = nullptr;
        const cudaError_t code = cudaMalloc(&memory, sizeof(int));
        if (code != cudaSuccess && code != cudaErrorCudartUnloading)
            std::abort();
        cudaFree(memory);
    }
} outermost;

/// Launches before main and after it. It keeps no memory between the two, since a test may reset the device.
const struct Global {
    static int doubled(int value) {
        int* const word = new_word();
        multiply<2><<<1, 1>>>(word, value);
        return value_of(word);
    }

    ~Global() {
        if (doubled(4) != 8)
            std::abort();
    }

    int before_main = doubled(21);
} global;

} // namespace

int first_unit::before_main() {
    return global.before_main;
}

int first_unit::by_template() {
    int* const word = new_word();
    multiply<3><<<1, 1>>>(word, 5);
    return value_of(word);
}

int first_unit::by_lambda(int captured) {
    int* const word = new_word();
    apply<<<dim3(1, 2), 1>>>(word, [=] __device__(int threads) { return captured + threads; });
    return value_of(word);
}

int first_unit::by_pointer_to_kernel() {
    int* const word = new_word();
    void (*volatile kernel)(int*, int) = multiply<4>;
    kernel<<<1, 1>>>(word, 5);
    return value_of(word);
}

int first_unit::by_launch_in_argument() {
    int* const word = new_word();
    apply<<<1, 7>>>(word, Add{by_lambda(100)});
    return value_of(word);
}

int first_unit::by_own_variables(int added) {
    int* const word = new_word();
    const int hundred = 100;
    cudaMemcpyToSymbol(total, &hundred, sizeof hundred);
    cudaMemcpyToSymbol(step, &added, sizeof added);
    count = 1;
    add_variables<<<1, 1>>>(word);
    const int sum = value_of(word);
    return sum + count;
}

int first_unit::by_large_argument() {
    int* const word = new_word();
    Table table{};
    table.words[999] = 70;
    read_last<<<1, 1>>>(word, 7, table);
    return value_of(word);
}
