// Counts how many steps each number takes to reach 1 under the Collatz rule, and makes a histogram of the counts.
//
// This is plain CUDA, with a kernel of its own and Thrust's sort. Only CMakeLists.txt knows of latecu.
#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/sort.h>

#include <cstdio>
#include <exception>
#include <numeric>
#include <vector>

constexpr int count = 10'000;
constexpr int bins = 262; // No number up to `count` takes more than 261 steps.

__host__ __device__ int collatz_steps(unsigned number) {
    int steps = 0;
    for (; number != 1; ++steps)
        number = number % 2 == 0 ? number / 2 : 3 * number + 1;
    return steps;
}

__global__ void count_steps(int* steps) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        steps[i] = collatz_steps(i + 1);
}

/// Item n says how many numbers take at most n steps.
thrust::host_vector<int> cumulative_histogram_on_device() {
    thrust::device_vector<int> steps(count), histogram(bins);
    count_steps<<<(count + 255) / 256, 256>>>(steps.data().get());
    thrust::sort(steps.begin(), steps.end());
    const thrust::counting_iterator<int> first_bin(0);
    thrust::upper_bound(steps.begin(), steps.end(), first_bin, first_bin + bins, histogram.begin());
    return histogram;
}

std::vector<int> cumulative_histogram_on_host() {
    std::vector<int> histogram(bins);
    for (unsigned number = 1; number <= count; ++number)
        ++histogram[collatz_steps(number)];
    std::partial_sum(histogram.begin(), histogram.end(), histogram.begin());
    return histogram;
}

int main() try {
    cudaDeviceProp device{};
    if (const cudaError_t error = cudaGetDeviceProperties(&device, 0); error != cudaSuccess) {
        std::fprintf(stderr, "CUDA cannot be used: %s\n", cudaGetErrorString(error));
        return 1;
    }
    const thrust::host_vector<int> histogram = cumulative_histogram_on_device();
    const bool is_right = histogram == cumulative_histogram_on_host();
    std::printf("%s: %d of %d numbers take at most 100 steps, which is %s\n", device.name, histogram[100], count,
                is_right ? "right" : "WRONG");
    return is_right ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
