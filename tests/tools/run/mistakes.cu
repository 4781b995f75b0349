// A program that checks no errors. Each argument names a mistake to make, or with "mended" first, not to make.
// check_report.py finds lines by the words in their comments.
#include <cuda_pipeline.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

__device__ __forceinline__ int neighbour(const int* tile) {
    return tile[threadIdx.x ^ 32]; // RACY_READ
}

__global__ void exchange(int* values, bool is_mended) {
    __shared__ int tile[64];
    tile[threadIdx.x] = static_cast<int>(threadIdx.x); // RACY_WRITE
    if (is_mended)
        __syncthreads();
    values[threadIdx.x] = neighbour(tile); // INLINED_CALL
}

__global__ void increment(int* values) {
    values[threadIdx.x] += 1; // INCREMENT
}

__global__ void count_threads(int* total) {
    atomicAdd(total, 1);
}

__global__ void fill_two_tiles(int* values, unsigned count) {
    __shared__ int first[32], second[32];
    for (unsigned index = threadIdx.x; index < count; index += blockDim.x)
        first[index] = 1;
    __syncthreads();
    second[threadIdx.x] = 2;
    __syncthreads();
    values[threadIdx.x] = first[31 - threadIdx.x] + second[31 - threadIdx.x];
}

__global__ void stage(int* values, bool is_mended) {
    __shared__ int tile[32];
    __pipeline_memcpy_async(&tile[threadIdx.x], &values[threadIdx.x], sizeof(int));
    __pipeline_commit();
    if (is_mended)
        __pipeline_wait_prior(0);
    __syncthreads();
    values[32 + threadIdx.x] = tile[31 - threadIdx.x];
}

__global__ void vote(int* values, unsigned mask) {
    values[threadIdx.x] = __any_sync(mask, values[threadIdx.x]);
}

__global__ void shuffle_in_half_a_warp(int* values, int source) {
    if (threadIdx.x < 16)
        values[threadIdx.x] = __shfl_sync(0xFFFF, values[threadIdx.x], source);
}

// In assembly, since the compiler would merge the two barriers.
__global__ void meet(unsigned leaders) {
    asm volatile("{ .reg .pred leads; setp.lt.u32 leads, %0, %1; @leads bra LEAD; bar.sync 0; bra JOIN;"
                 "LEAD: bar.sync 0; JOIN: }" ::"r"(threadIdx.x),
                 "r"(leaders));
}

namespace {

int* allocate(bool is_zeroed) {
    int* values = nullptr;
    cudaMalloc(&values, 64 * sizeof(int)); // ALLOCATION
    if (is_zeroed)
        cudaMemset(values, 0, 64 * sizeof(int));
    return values;
}

void race(bool is_mended) {
    int* const values = allocate(true);
    exchange<<<1, 64>>>(values, is_mended); // RACE_LAUNCH
    cudaFree(values);
}

void read_unwritten(bool is_mended) {
    int* const values = allocate(is_mended); // UNWRITTEN_ALLOCATION
    increment<<<1, 64>>>(values);            // UNWRITTEN_LAUNCH
    cudaFree(values);
}

void overrun(bool is_mended) {
    int* const values = allocate(true);
    increment<<<1, is_mended ? 64 : 65>>>(values); // OVERRUN_LAUNCH
    cudaFree(values);
}

void use_after_free(bool is_mended) {
    int* const values = allocate(true);
    if (!is_mended)
        cudaFree(values); // EARLY_FREE
    increment<<<1, 64>>>(values);
    if (is_mended)
        cudaFree(values);
    cudaDeviceSynchronize();
}

/// Has `launch` use 64 integers.
template <class Launch>
void with_values(bool is_zeroed, Launch launch) {
    int* const values = allocate(is_zeroed);
    launch(values);
    cudaFree(values);
}

void read_copy_of_unwritten(bool is_mended) {
    with_values(is_mended, [](int* source) {
        with_values(true, [&](int* copy) {
            cudaMemcpy(copy, source, 64 * sizeof(int), cudaMemcpyDeviceToDevice);
            increment<<<1, 64>>>(copy);
        });
    });
}

void use_two_streams(bool is_mended) {
    int* const values = allocate(true);
    cudaStream_t first = nullptr, second = nullptr;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cudaMemsetAsync(values, 1, 64 * sizeof(int), first); // UNORDERED_FILL
    if (is_mended)
        cudaStreamSynchronize(first);
    increment<<<1, 64, 0, second>>>(values); // UNORDERED_LAUNCH
    cudaFree(values);
    cudaStreamDestroy(first);
    cudaStreamDestroy(second);
}

void read_end_of_large_allocation(bool is_mended) {
    constexpr std::size_t count = 80 << 20;
    int* values = nullptr;
    cudaMalloc(&values, count * sizeof(int));
    cudaMemset(values + count - 64, 0, (is_mended ? 64 : 63) * sizeof(int));
    increment<<<1, 64>>>(values + count - 64);
    cudaFree(values);
}

void use_stream_ordered_memory(bool waits_for_allocation, bool free_waits) {
    cudaStream_t owner = nullptr, user = nullptr;
    cudaStreamCreate(&owner);
    cudaStreamCreate(&user);
    void* values = nullptr;
    cudaMallocAsync(&values, 256, owner);
    if (waits_for_allocation)
        cudaStreamSynchronize(owner);
    cudaMemsetAsync(values, 0, 256, user);
    if (free_waits)
        cudaStreamSynchronize(user);
    cudaFreeAsync(values, owner);
    cudaStreamSynchronize(user);
    cudaStreamSynchronize(owner);
    cudaStreamDestroy(owner);
    cudaStreamDestroy(user);
}

void leak(bool is_mended) {
    int* const values = allocate(false); // LEAKED_MEMORY
    cudaStream_t stream = nullptr;
    cudaStreamCreate(&stream); // LEAKED_STREAM
    if (is_mended) {
        cudaFree(values);
        cudaStreamDestroy(stream);
    }
}

struct FreedAtExit {
    ~FreedAtExit() {
        if (values)
            cudaFree(values);
    }
    int* values = nullptr;
} freed_at_exit;

} // namespace

extern "C" void perform(const char* name, bool is_mended) {
    const std::string step = name;
    if (step == "race")
        race(is_mended); // RACE_STEP
    if (step == "unwritten")
        read_unwritten(is_mended);
    if (step == "overrun")
        overrun(is_mended);
    if (step == "freed")
        use_after_free(is_mended);
    if (step == "copied")
        read_copy_of_unwritten(is_mended);
    if (step == "atomic")
        with_values(is_mended, [](int* total) { count_threads<<<1, 64>>>(total); });
    if (step == "tiles")
        with_values(true, [&](int* values) { fill_two_tiles<<<1, 32>>>(values, is_mended ? 32 : 33); });
    if (step == "async")
        with_values(true, [&](int* values) { stage<<<1, 32>>>(values, is_mended); });
    if (step == "mask")
        with_values(true, [&](int* values) { vote<<<1, 32>>>(values, is_mended ? ~0U : 0xFFFFU); });
    if (step == "shuffle")
        with_values(true, [&](int* values) { shuffle_in_half_a_warp<<<1, 32>>>(values, is_mended ? 3 : 20); });
    if (step == "streams")
        use_two_streams(is_mended);
    if (step == "barrier")
        with_values(true, [&](int*) { meet<<<1, 64>>>(is_mended ? 32 : 1); });
    if (step == "large")
        read_end_of_large_allocation(is_mended);
    if (step == "early-use")
        use_stream_ordered_memory(is_mended, true);
    if (step == "early-free")
        use_stream_ordered_memory(true, is_mended);
    if (step == "leak")
        leak(is_mended);
    if (step == "static")
        freed_at_exit.values = allocate(false);
    if (step == "unwaited")
        exchange<<<1, 64>>>(freed_at_exit.values = allocate(false), is_mended);
    if (step == "reset")
        cudaDeviceReset();
    if (step == "status")
        std::printf("status %d\n", cudaDeviceSynchronize());
    if (step == "abort")
        std::abort();
    if (step == "_exit")
        _exit(0);
}

/// Besides the steps above: "threads" has 16 threads take each later step, "plugin" takes them in a copy of this code
/// that is loaded as a plugin, and "unload" unloads that.
int main(int argc, char** argv) {
    bool is_mended = false;
    std::size_t threads = 0;
    void* plugin = nullptr;
    auto* take = perform;
    for (const std::string& word : std::vector<std::string>(argv + 1, argv + argc)) {
        is_mended |= word == "mended";
        threads = word == "threads" ? 16 : threads;
        if (word == "plugin") {
            plugin = dlopen((argv[0] + std::string(".so")).c_str(), RTLD_NOW);
            take = reinterpret_cast<decltype(take)>(dlsym(plugin, "perform"));
        } else if (word == "unload") {
            dlclose(plugin);
            take = perform;
        }
        std::vector<std::thread> running;
        while (running.size() < threads)
            running.emplace_back([&] { take(word.c_str(), is_mended); });
        for (std::thread& thread : running)
            thread.join();
        if (threads == 0)
            take(word.c_str(), is_mended); // MAIN_STEP
    }
}
