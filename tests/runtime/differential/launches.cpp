// Launches, what can be asked of a kernel, variables, and libraries.
#include "kernels.hpp"
#include "trials.hpp"

#include <cstdio>
#include <unistd.h>

namespace differential {
namespace {

constexpr const char* library_ptx = R"(.version 7.0
.target sm_75
.address_size 64
.visible .global .u32 word;
.visible .global .attribute(.managed) .u32 managed_word;
.visible .entry nothing() { ret; }
)";

cudaLibrary_t new_library() {
    return make(cudaLibraryLoadData, library_ptx, nullptr, nullptr, 0, nullptr, nullptr, 0);
}

cudaLibrary_t library() {
    static const cudaLibrary_t loaded = new_library();
    return loaded;
}

/// The path of a file that has no name, and so goes with the process.
const char* library_file() {
    std::FILE* const file = std::tmpfile();
    std::fputs(library_ptx, file);
    std::fflush(file);
    return kept("/proc/self/fd/" + std::to_string(fileno(file)))->c_str();
}

cudaLaunchConfig_t* configuration(dim3 grid = 1, dim3 block = 1, std::size_t shared_bytes = 0) {
    return kept<cudaLaunchConfig_t>({grid, block, shared_bytes});
}

cudaLaunchConfig_t* in_clusters_of(unsigned blocks) {
    cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
    attribute.val.clusterDim = {blocks, 1, 1};
    return kept<cudaLaunchConfig_t>({4, 1, 0, nullptr, kept(attribute), 1});
}

/// The same launch by <<<...>>>, each of the three functions, and a graph's node.
void ask_for_launches(Answer& answer, dim3 grid, dim3 block, std::size_t shared_bytes) {
    launch_store(grid, block, shared_bytes, nullptr, device_memory(), 1);
    answer << cudaGetLastError() << cudaLaunchKernel(store, grid, block, store_arguments(), shared_bytes, nullptr)
           << cudaLaunchKernelExC(configuration(grid, block, shared_bytes), store, store_arguments())
           << cudaLaunchCooperativeKernel(store, grid, block, store_arguments(), shared_bytes, nullptr);
    cudaKernelNodeParams node = kernel_node();
    node.gridDim = grid, node.blockDim = block, node.sharedMemBytes = static_cast<unsigned>(shared_bytes);
    answer << cudaGraphAddKernelNode(unread, graph(), nullptr, 0, &node);
}

/// Whatever takes a kernel. `arguments` may be those of `store`.
void ask_about_kernel(Questions& questions, const std::string& what, const void* (*kernel)()) {
    const auto add = [&](const char* function, cudaError_t (*call)(const void*)) {
        questions.add(function + (" of " + what), [=](Answer& answer) { answer << call(kernel()); });
    };
    add("cudaLaunchKernel", [](const void* f) { return cudaLaunchKernel(f, 1, 1, store_arguments(), 0, nullptr); });
    add("cudaLaunchKernelExC",
        [](const void* f) { return cudaLaunchKernelExC(configuration(), f, store_arguments()); });
    add("cudaFuncGetAttributes", [](const void* f) { return cudaFuncGetAttributes(unread, f); });
    add("cudaFuncSetAttribute",
        [](const void* f) { return cudaFuncSetAttribute(f, cudaFuncAttributePreferredSharedMemoryCarveout, -1); });
    add("cudaFuncSetCacheConfig", [](const void* f) { return cudaFuncSetCacheConfig(f, cudaFuncCachePreferNone); });
    add("cudaFuncGetName", [](const void* f) { return cudaFuncGetName(unread, f); });
    add("cudaOccupancyMaxActiveBlocksPerMultiprocessor",
        [](const void* f) { return cudaOccupancyMaxActiveBlocksPerMultiprocessor(unread, f, 32, 0); });
    add("cudaGetKernel", [](const void* f) { return cudaGetKernel(unread, f); });
    add("cudaGetFuncBySymbol", [](const void* f) { return cudaGetFuncBySymbol(unread, f); });
    add("cudaGetSymbolAddress", [](const void* f) { return cudaGetSymbolAddress(unread, f); });
    add("cudaGraphAddKernelNode", [](const void* f) {
        cudaKernelNodeParams node = kernel_node();
        node.func = const_cast<void*>(f);
        return cudaGraphAddKernelNode(unread, graph(), nullptr, 0, &node);
    });
}

void ask_for_variables(Answer& answer) {
    const int words[] = {100, 20, 3, 0};
    const void* const variables[] = {device_variable, constant_variable, &managed_variable()};
    for (int index = 0; index < 3; ++index)
        answer << cudaMemcpyToSymbol(variables[index], &words[index], 4, 0, cudaMemcpyHostToDevice)
               << make(cudaGetSymbolSize, variables[index]) << read_word(make(cudaGetSymbolAddress, variables[index]));
    launch_store(1, 1, 0, nullptr, device_memory(), 4000);
    answer << read_word(device_memory()) << managed_variable()
           << (make(cudaGetSymbolAddress, &managed_variable()) == &managed_variable());
    for (const void* const variable : variables)
        must(cudaMemcpyToSymbol(variable, &words[3], 4, 0, cudaMemcpyHostToDevice));
}

} // namespace

void add_kernel_questions(Questions& questions) {
    ASK(cudaLaunchKernel, store, 1, 1, store_arguments(), 16, stream());
    ASK(cudaLaunchKernelExC, configuration(), store, store_arguments());
    ASK(cudaLaunchCooperativeKernel, store, 1, 1, store_arguments(), 16, stream());
    ASK(cudaGetKernel, unread, store);
    ASK(cudaGetFuncBySymbol, unread, store);
    ASK(cudaFuncGetAttributes, unread, store);
    ASK(cudaFuncSetAttribute, store, cudaFuncAttributeMaxDynamicSharedMemorySize, 48 << 10);
    ASK(cudaKernelSetAttributeForDevice, make(cudaGetKernel, store), cudaFuncAttributeMaxDynamicSharedMemorySize,
        48 << 10, 0);
    ASK(cudaFuncSetCacheConfig, store, cudaFuncCachePreferNone);
    ASK(cudaFuncSetSharedMemConfig, store, cudaSharedMemBankSizeDefault);
    ASK(cudaFuncGetName, unread, store);
    ASK(cudaFuncGetParamInfo, store, 1, unread, unread);
    ASK(cudaOccupancyMaxActiveBlocksPerMultiprocessor, unread, store, 32, 16);
    ASK(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, unread, store, 32, 16, 0);
    ASK(cudaOccupancyAvailableDynamicSMemPerBlock, unread, store, 1, 32);
    ASK(cudaOccupancyMaxActiveClusters, unread, store, in_clusters_of(2));
    ASK(cudaOccupancyMaxPotentialClusterSize, unread, store, configuration());
    ASK(cudaGetSymbolAddress, unread, device_variable);
    ASK(cudaGetSymbolSize, unread, device_variable);
#if CUDART_VERSION >= 13020
    ASK(cudaFuncGetParamCount, store, unread);
#elif CUDART_VERSION < 13000
    ASK(cudaLaunchCooperativeKernelMultiDevice,
        kept<cudaLaunchParams>({const_cast<void*>(store), 1, 1, store_arguments(), 0, stream()}), Count{1}, 0);
#endif

    ASK(cudaLibraryLoadData, unread, library_ptx, nullptr, nullptr, Count{0}, nullptr, nullptr, Count{0});
    ASK(cudaLibraryLoadFromFile, unread, library_file(), nullptr, nullptr, Count{0}, nullptr, nullptr, Count{0});
    ASK(cudaLibraryUnload, new_library());
    ASK(cudaLibraryGetKernel, unread, library(), "nothing");
    ASK(cudaLibraryGetKernelCount, unread, library());
    ASK(cudaLibraryEnumerateKernels, unread, Count{1}, library());
    ASK(cudaLibraryGetGlobal, unread, unread, library(), "word");
    ASK(cudaLibraryGetManaged, unread, unread, library(), "managed_word");
    ASK(cudaLibraryGetUnifiedFunction, unread, library(), "missing");

    ask_about_kernel(questions, "a cudaKernel_t", []() -> const void* { return make(cudaGetKernel, store); });
    ask_about_kernel(questions, "a cudaFunction_t", []() -> const void* { return make(cudaGetFuncBySymbol, store); });
    ask_about_kernel(questions, "a library's kernel",
                     []() -> const void* { return make(cudaLibraryGetKernel, library(), "nothing"); });
    ask_about_kernel(questions, "a host function", [] { return reinterpret_cast<const void*>(do_nothing); });
    ask_about_kernel(questions, "a variable", [] { return device_variable; });
    ask_about_kernel(questions, "a kernel for another GPU", [] { return foreign_kernel; });
    questions.add("<<<...>>> of a kernel for another GPU", [](Answer& answer) {
        launch_foreign_kernel();
        answer << cudaGetLastError() << cudaGetSymbolAddress(unread, foreign_variable)
               << cudaMemcpyToSymbol(foreign_variable, unread, 4, 0, cudaMemcpyHostToDevice);
    });

    questions.add("launches of an empty grid", [](Answer& answer) { ask_for_launches(answer, 0, 1, 0); });
    questions.add("launches of too many threads", [](Answer& answer) { ask_for_launches(answer, 1, 1025, 0); });
    questions.add("launches of too deep a block", [](Answer& answer) { ask_for_launches(answer, 1, {1, 1, 65}, 0); });
    questions.add("launches of too tall a grid", [](Answer& answer) { ask_for_launches(answer, {1, 65536}, 1, 0); });
    questions.add("launches of a large grid", [](Answer& answer) { ask_for_launches(answer, 20'000, 1, 0); });
    questions.add("launches with too much shared memory",
                  [](Answer& answer) { ask_for_launches(answer, 1, 1, 49153); });
    questions.add("launches with 4 GiB of shared memory",
                  [](Answer& answer) { ask_for_launches(answer, 1, 1, std::size_t{1} << 32); });
    questions.add("launches with more shared memory allowed", [](Answer& answer) {
        const auto allow = [](int bytes) {
            return cudaFuncSetAttribute(store, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
        };
        answer << allow(64 << 10) << make(cudaFuncGetAttributes, store).maxDynamicSharedSizeBytes;
        ask_for_launches(answer, 1, 1, 64 << 10);
        answer << allow(48 << 10);
    });
    questions.add("launches in clusters", [](Answer& answer) {
        for (const unsigned blocks : {1, 2, 3})
            answer << cudaLaunchKernelExC(in_clusters_of(blocks), store, store_arguments());
    });
    questions.add("which attributes of a kernel can be set", [](Answer& answer) {
        for (const int attribute : {0, 4, 7, 10, 14, 15, 16})
            answer << cudaFuncSetAttribute(store, static_cast<cudaFuncAttribute>(attribute), 0);
    });
    questions.add("what a kernel says of itself", [](Answer& answer) {
        const cudaFuncAttributes has = make(cudaFuncGetAttributes, store);
        std::size_t offset = 0, bytes = 0;
        answer << make(cudaFuncGetName, store) << has.maxThreadsPerBlock << has.sharedSizeBytes << has.ptxVersion
               << has.preferredShmemCarveout << cudaFuncGetParamInfo(store, 1, &offset, &bytes) << offset << bytes;
    });
    questions.add("the three kinds of variable", ask_for_variables);
    questions.add("copies that miss a variable", [](Answer& answer) {
        const auto copy = [](const void* to, std::size_t bytes, std::size_t offset) {
            return cudaMemcpyToSymbol(to, unread, bytes, offset, cudaMemcpyHostToDevice);
        };
        answer << copy(device_variable, 64, 0) << copy(device_variable, 65, 0) << copy(device_variable, 4, 61)
               << copy(device_variable, 0, 99) << copy("device_words", 4, 0)
               << copy(static_cast<const char*>(device_variable) + 4, 4, 0) << copy(nullptr, 0, 0);
    });
}

} // namespace differential
