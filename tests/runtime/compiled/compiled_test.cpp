// What nvcc and clang generate, on latecu's runtime.
#include "tests/harness/test.hpp"
#include "units.hpp"

#include <latecu/driver.hpp>
#include <latecu/sim.hpp>

#include <dlfcn.h>

namespace {

const test::Needs clang{"clang", [] { return HAS_CLANG != 0; }};
const test::Needs shared_driver{"a driver, since each copy has its own CPU device",
                                [] { return !latecu::driver().is_cpu(); }};
const test::Needs gpu{"a real GPU", [] { return !latecu::sim::active() && !latecu::driver().is_cpu(); }};

/// Loads a plugin, has it work on this runtime's stream and memory, before and after a reset, and unloads it.
void use_plugin(const std::string& name) {
    for (int load = 0; load < 2; ++load) {
        void* const plugin = dlopen(test::beside_program(name).c_str(), RTLD_NOW);
        REQUIRE(plugin != nullptr);
        const auto add_calls = reinterpret_cast<cudaError_t (*)(int*, cudaStream_t)>(dlsym(plugin, "add_calls"));
        for (const bool is_reset : {true, false}) {
            cudaStream_t stream = nullptr;
            REQUIRE(cudaStreamCreate(&stream) == cudaSuccess);
            int* const word = new_word();
            CHECK(add_calls(word, stream) == cudaSuccess);
            CHECK(add_calls(word, stream) == cudaSuccess);
            CHECK(value_of(word) == 1 + 2);
            if (is_reset)
                CHECK(cudaDeviceReset() == cudaSuccess);
        }
        CHECK(dlclose(plugin) == 0);
        CHECK(first_unit::by_template() == 15);
    }
}

} // namespace

int* new_word() {
    void* word = nullptr;
    if (cudaMallocManaged(&word, sizeof(int)) != cudaSuccess)
        throw std::runtime_error(cudaGetErrorName(cudaGetLastError()));
    return new (word) int(0);
}

int value_of(const int* word) {
    cudaDeviceSynchronize();
    if (const cudaError_t code = cudaGetLastError(); code != cudaSuccess)
        throw std::runtime_error(cudaGetErrorName(code));
    return *word;
}

TEST_CASE("a static constructor launches a kernel") {
    CHECK(first_unit::before_main() == 42);
}

TEST_CASE("templates, lambdas and pointers to kernels are launched") {
    CHECK(first_unit::by_template() == 15);
    CHECK(first_unit::by_lambda(30) == 32);
    CHECK(first_unit::by_pointer_to_kernel() == 20);
    CHECK(first_unit::by_large_argument() == 77);
}

TEST_CASE("a launch's argument may launch too") {
    CHECK(first_unit::by_launch_in_argument() == 109);
}

TEST_CASE("translation units share a template, and keep their own variables") {
    CHECK(second_unit::by_template() == 18);
    CHECK(first_unit::by_own_variables(30) == 133);
    CHECK(second_unit::by_own_variables(1) == 5021);
}

TEST_CASE("a unit built for per-thread streams launches on the thread's") {
    int* const word = new_word();
    cudaGraph_t graph = nullptr;
    std::size_t nodes = 0;
    REQUIRE(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal) == cudaSuccess);
    second_unit::launch_on_default_stream(word);
    REQUIRE(cudaStreamEndCapture(cudaStreamPerThread, &graph) == cudaSuccess);
    CHECK(cudaGraphGetNodes(graph, nullptr, &nodes) == cudaSuccess);
    CHECK(nodes == 1);
}

TEST_CASE("relocatable code calls functions and names variables across units") {
    CHECK(by_relocatable_code(50) == 54);
}

TEST_CASE("clang's code registers and launches" * clang) {
#if HAS_CLANG
    CHECK(by_clang(4) == 608);
#endif
}

TEST_CASE("a plugin with its own copy shares a driver's memory and streams" * shared_driver) {
    if (test::isolated())
        use_plugin("latecu-runtime-plugin.so");
}

TEST_CASE("NVIDIA's runtime works beside latecu's" * gpu) {
    if (test::isolated())
        use_plugin("latecu-runtime-plugin-nvidia.so");
}
