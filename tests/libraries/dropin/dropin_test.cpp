// The libraries' drop-ins. Each searches once, so a test that lets it do so has a process of its own.
#include "latecu_oddities.h"
#include "oddities.h"
#include "tests/libraries/fakes.hpp"

#include <latch>
#include <thread>

// Declared with made-up signatures, since only their names matter to a stub.
namespace every {
#define LATECU_CUDA_MAJOR 13
#define LATECU_EXPORT(name, returns) const char* name() __asm__(#name);
#include "libraries/cublas/generated/exports.inc"
#undef LATECU_EXPORT
} // namespace every

#ifdef _WIN32
#define IMPORTED __declspec(dllimport)
#else
#define IMPORTED
#endif

template <class Part>
struct Complex {
    Part x, y;
};

int blas_create(void** handle) __asm__("cublasCreate_v2");
int blas_scale(void* handle, int count, const float* factor, float* values, int step) __asm__("cublasSscal_v2");
int blas_property(int property, int* value) __asm__("cublasGetProperty");
std::size_t blas_runtime_version() __asm__("cublasGetCudartVersion");
float blas_float_norm(int count, const float* values, int step) __asm__("cublasSnrm2");
double blas_double_norm(int count, const double* values, int step) __asm__("cublasDnrm2");
Complex<float> blas_float_dot(double first) __asm__("cublasCdotu");
Complex<double> blas_double_dot(double first, double second) __asm__("cublasZdotu");

extern "C" {
IMPORTED int nvmlInit_v2(); // As nvml.h has it.
int nvmlInit();
int nvmlInitWithFlags(unsigned flags);
int nvmlShutdown();
const char* nvmlErrorString(int status);
int cublasLtCreate(void** handle);
const char* cublasLtGetStatusName(int status);
int cufftCreate(int* plan);
int curandCreateGenerator(void** generator, int type);
int cusparseCreate(void** handle);
const char* cusparseGetErrorString(int status);
int cusolverDnCreate(void** handle);
int nvrtcVersion(int* major, int* minor);
const char* nvrtcGetErrorString(int status);
int __nvJitLinkDestroy_13_0(void** handle);
}

namespace {

test::Environment all_named(const std::string& path, const std::string& cuda_version = "13.2") {
    test::Environment environment{{"LATECU_DRIVER", test::simulator_of(cuda_version)}};
    for (const char* name : {"CUBLAS", "CUFFT", "CURAND", "CUSOLVER", "CUSPARSE"})
        environment[std::string("LATECU_") + name] = path;
    return environment;
}

std::string report_of_cuda_12(const test::Environment& environment) {
    const test::Finished finished = test::run({test::beside_program(REPORT)}, environment);
    CHECK(finished.exit_code == 0);
    return finished.out;
}

bool with_oddities() {
    return test::isolated({{"LATECU_ODDITIES", test::fake("oddities")}});
}

} // namespace

TEST_CASE("with no library, each function gives that library's status, a zero or the reason") {
    test::Environment environment = all_named(test::fake("missing"));
    for (const char* name : {"NVML", "CUBLASLT", "NVRTC", "NVJITLINK", "ODDITIES"})
        environment[std::string("LATECU_") + name] = test::fake("missing");
    if (!test::isolated(environment))
        return;
    void* handle = nullptr;
    int number = 0;
    CHECK(nvmlInit_v2() == 9); // The driver is not loaded, as NVIDIA's stub says.
    CHECK(nvmlInit() == 9);
    CHECK(nvmlInitWithFlags(0) == 9);
    CHECK(nvmlShutdown() == 1);
    CHECK(blas_create(&handle) == 1);
    CHECK(cublasLtCreate(&handle) == 1);
    CHECK(cufftCreate(&number) == 7);
    CHECK(curandCreateGenerator(&handle, 100) == 101);
    CHECK(cusparseCreate(&handle) == 1);
    CHECK(cusolverDnCreate(&handle) == 1);
    CHECK(nvrtcVersion(&number, &number) == 11);
    CHECK(__nvJitLinkDestroy_13_0(&handle) == 6);
    CHECK(odd_status() == 1001);
    CHECK(handle == nullptr);

    CHECK(blas_runtime_version() == 0);
    CHECK(odd_size() == 0);
    CHECK(blas_float_norm(0, nullptr, 0) == 0);
    CHECK(blas_double_norm(0, nullptr, 0) == 0);
    CHECK(odd_floats(1, 2, 3) == 0);
    CHECK(blas_float_dot(1e300).y == 0);
    CHECK(blas_double_dot(1, 2).y == 0);

    CHECK_CONTAINS(nvmlErrorString(1), "Could not load NVML");
    CHECK_CONTAINS(cublasLtGetStatusName(1), "Could not load cuBLASLt");
    CHECK_CONTAINS(cusparseGetErrorString(1), "Could not load cuSPARSE");
    CHECK_CONTAINS(nvrtcGetErrorString(11), "Could not load NVRTC");
    CHECK_CONTAINS(oddGetErrorString(1), "Could not load The \"odd\" one");
    CHECK_CONTAINS(odd_text(), "fake-missing");

    const latecu_library cublas = latecu_cublas_library();
    CHECK_FALSE(cublas.loaded);
    CHECK(std::string(cublas.path) + cublas.version == "");
    CHECK_CONTAINS(cublas.summary, "does not exist");
    CHECK_CONTAINS(cublas.advice, "LATECU_CUBLAS names this path");
}

TEST_CASE("every export reaches the function of its name") {
    if (!test::isolated(all_named(test::fake("every_export"))))
        return;
    using Export = std::pair<const char* (*)(), std::string_view>;
    const Export exports[] = {
#define LATECU_EXPORT(name, returns) {every::name, #name},
#include "libraries/cublas/generated/exports.inc"
    };
    CHECK(std::size(exports) > 700);
    for (const auto& [function, name] : exports)
        CHECK(function() == name);
}

TEST_CASE("a function that the library lacks is not supported") {
    if (!test::isolated(all_named(test::fake("math-13"))))
        return;
    CHECK(blas_scale(nullptr, 0, nullptr, nullptr, 0) == 15);
    CHECK_CONTAINS(cusparseGetErrorString(1), "has no words for this");
    const latecu_library cublas = latecu_cublas_library();
    CHECK(cublas.loaded);
    CHECK_CONTAINS(cublas.path, "fake-math-13");
    CHECK(std::string(cublas.version) == "13.1.2");
    CHECK(std::string(cublas.advice).empty());
    for (const auto library : {latecu_cufft_library, latecu_curand_library, latecu_cusolver_library})
        CHECK(library().loaded);
}

TEST_CASE("only the program's CUDA major is taken, whatever a library's own number") {
    const std::string own = report_of_cuda_12(all_named(test::fake("math-12")));
    for (const char* line : {"1 [12.9.2]", "1 [11.4.2]", "1 [10.3.2]", "1 [11.7.2]", "1 [12.5.2]"})
        CHECK_CONTAINS(own, line);
    const std::string other = report_of_cuda_12(all_named(test::fake("math-13")));
    CHECK(other.find("1 [") == std::string::npos);
    CHECK_CONTAINS(other, "it is version 12.6.2, which is not from CUDA 12");
    CHECK_CONTAINS(other, "Install cuSPARSE for CUDA 12.0 or one of its updates");
}

TEST_CASE("a copy of another major under the same name is passed over for a later one") {
    test::LibraryPath path;
    path.add("math-13", "libcurand.so.10", "curand64_10.dll");
    path.add("math-12", "libcurand.so.10", "curand64_10.dll");
    CHECK_CONTAINS(report_of_cuda_12({{test::search_variable, path.list()}, {"LATECU_DISABLE", "1"}}), "1 [10.3.2]");
}

TEST_CASE("a library that the driver is too old for is not taken") {
    if (!test::isolated(all_named(test::fake("math-13"), "12.0")))
        return;
    int major = 0;
    CHECK(blas_property(0, &major) == 1);
    CHECK_CONTAINS(latecu_cublas_library().summary, "it needs CUDA 13.0, and the driver supports 12.0");
}

TEST_CASE("another library is not taken for the one that a list of names describes") {
    if (!test::isolated({{"LATECU_ODDITIES", test::fake("math-13")}}))
        return;
    CHECK_CONTAINS(latecu_oddities_library().summary, "lacks the function odd_status");
}

// In each of these, the first call loads the library, and the second goes straight to it.

TEST_CASE("variadic arguments pass intact") {
    if (!with_oddities())
        return;
    for (int call = 0; call < 2; ++call)
        CHECK(odd_sum(10, 1., 2., 3., 4., 5., 6., 7., 8., 9., 1.) == 1234567891);
}

TEST_CASE("arguments pass intact in registers of both kinds and on the stack") {
    if (!with_oddities())
        return;
    for (int call = 0; call < 2; ++call)
        CHECK(odd_many(2, .5, 4, .5, 6, .5, 8, .5, 10, .5, 24, .25, 7, 1, 4, 2, 3, 3) == 123456789);
}

TEST_CASE("structs pass intact") {
    if (!with_oddities())
        return;
    for (int call = 0; call < 2; ++call)
        CHECK(odd_structs({1, 2}, {3, 4}, {{5, 0, 0, 0, 6}}) == 123456);
}

TEST_CASE("long doubles pass intact") {
    if (!with_oddities())
        return;
    for (int call = 0; call < 2; ++call)
        CHECK(odd_long_double(4, 2) == 42);
}

TEST_CASE("sixteen threads make the first call together") {
    if (!with_oddities())
        return;
    constexpr int count = 16;
    std::latch start(count);
    std::vector<float> results(count);
    std::vector<const char*> paths(count);
    std::vector<std::thread> threads;
    threads.reserve(count);
    for (int index = 0; index < count; ++index)
        threads.emplace_back([&, index] {
            start.arrive_and_wait();
            results[index] = odd_floats(1, 2, static_cast<float>(index));
            paths[index] = latecu_oddities_library().path;
        });
    for (int index = 0; index < count; ++index) {
        threads[index].join();
        CHECK(results[index] == static_cast<float>(120 + index));
        CHECK(static_cast<const void*>(paths[index]) == paths[0]);
    }
    CHECK(odd_size() == ~std::size_t{0});
    CHECK(std::string(odd_text()) == "odd");
    CHECK(odd_later() == 3000);
}
