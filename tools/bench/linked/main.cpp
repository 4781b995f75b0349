// latecu-bench-linked GROUP: the half of latecu-bench that links CUDA's libraries. It prints its rows as JSON.
#include "../example.hpp"
#include "linked.hpp"

#include <cstdio>
#include <map>

namespace bench {

const void* runtime_kernel(const std::string& ptx, const char* name) {
    cudaLibrary_t library = nullptr;
    cudaKernel_t kernel = nullptr;
    must(cudaLibraryLoadData(&library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    must(cudaLibraryGetKernel(&kernel, library, name));
    return kernel;
}

namespace {

void add_with_runtime(std::span<const float> a, std::span<const float> b, std::span<float> sum) {
    // Loaded once, like a kernel that nvcc builds in.
    static const std::string ptx = add_kernel_ptx();
    static const void* const kernel = runtime_kernel(ptx, "add");
    std::size_t count = sum.size();
    void* x = nullptr;
    void* y = nullptr;
    void* z = nullptr;
    for (void** buffer : {&x, &y, &z})
        must(cudaMalloc(buffer, sum.size_bytes()));
    must(cudaMemcpy(x, a.data(), a.size_bytes(), cudaMemcpyHostToDevice));
    must(cudaMemcpy(y, b.data(), b.size_bytes(), cudaMemcpyHostToDevice));
    void* arguments[] = {&x, &y, &z, &count};
    must(cudaLaunchKernel(kernel, static_cast<unsigned>((count + 255) / 256), 256, arguments, 0, nullptr));
    must(cudaMemcpy(sum.data(), z, sum.size_bytes(), cudaMemcpyDeviceToHost));
    for (void* buffer : {x, y, z})
        must(cudaFree(buffer));
}

} // namespace
} // namespace bench

int main(int argc, char** argv) try {
    using namespace bench;
    const std::map<std::string, Rows (*)(latecu::ContextRef)> groups{{"calls", call_rows},
                                                                     {"allocation", allocation_rows},
                                                                     {"launches", launch_rows},
                                                                     {"copies", copy_rows},
                                                                     {"runtime", runtime_rows}};
    const std::string group = argc == 2 ? argv[1] : "";
    if (group == "example") {
        std::printf("%.9f\n", time_second_call(add_with_runtime));
        return 0;
    }
    if (!groups.contains(group))
        throw std::invalid_argument("this is a helper; run latecu-bench instead");
    const latecu::Context gpu;
    const latecu::ContextScope current(gpu);
    std::fputs(to_json_text({"", groups.at(group)(gpu)}).c_str(), stdout);
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "latecu-bench-linked: %s\n", error.what());
    return 1;
}
