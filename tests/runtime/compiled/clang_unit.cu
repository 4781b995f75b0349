// Compiled by clang, which may be too old for the toolkit's headers. So it declares what clang's code calls.
struct dim3 {
    dim3(unsigned width) : x(width) {}

    unsigned x, y = 1, z = 1;
};

extern "C" {
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, unsigned long shared_bytes = 0, void* stream = nullptr);
int cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, unsigned long shared, void* stream);
int cudaMemcpyToSymbol(const void* symbol, const void* from, unsigned long bytes, unsigned long offset, int kind);
}

int* new_word();
int value_of(const int* word);

__attribute__((device)) int clang_total = 600;
__attribute__((constant)) int clang_step;

template <int factor>
__attribute__((global)) void clang_sum(int* word) {
    *word = clang_total + factor * clang_step;
}

int by_clang(int added) {
    constexpr int host_to_device = 1;
    int* const word = new_word();
    cudaMemcpyToSymbol(&clang_step, &added, sizeof added, 0, host_to_device);
    clang_sum<2><<<1, 1>>>(word);
    return value_of(word);
}
