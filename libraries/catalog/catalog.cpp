// The table of NVIDIA's libraries: each one's file names, versions and dependencies in each CUDA major.
#include "libraries/catalog/catalog.hpp"

#include "libraries/catalog/nvrtc_builtins.hpp"

namespace latecu::detail::catalog {
namespace {

// Each row has the CUDA major, the file's name on Linux and on Windows, and the range of the library's own versions.

constexpr ReleaseSeries cublas_series[] = {
    {13, "libcublas.so.13", "cublas64_13.dll", {13}, {14}},
    {12, "libcublas.so.12", "cublas64_12.dll", {12}, {13}},
};
constexpr const LibraryDescription* cublas_dependencies[] = {&cublaslt};

constexpr ReleaseSeries cublaslt_series[] = {
    {13, "libcublasLt.so.13", "cublasLt64_13.dll", {13}, {14}},
    {12, "libcublasLt.so.12", "cublasLt64_12.dll", {12}, {13}},
};

constexpr ReleaseSeries cufft_series[] = {
    {13, "libcufft.so.12", "cufft64_12.dll", {12}, {13}},
    {12, "libcufft.so.11", "cufft64_11.dll", {11}, {12}},
};

constexpr ReleaseSeries curand_series[] = {
    {13, "libcurand.so.10", "curand64_10.dll", {10, 4}, {11}},
    {12, "libcurand.so.10", "curand64_10.dll", {10, 3, 1}, {10, 4}},
};

constexpr ReleaseSeries cusparse_series[] = {
    {13, "libcusparse.so.12", "cusparse64_12.dll", {12, 6}, {13}},
    {12, "libcusparse.so.12", "cusparse64_12.dll", {12}, {12, 6}},
    {11, "libcusparse.so.11", "cusparse64_11.dll", {11}, {12}},
};
constexpr const LibraryDescription* cusparse_dependencies[] = {&nvjitlink};

constexpr ReleaseSeries cusolver_series[] = {
    {13, "libcusolver.so.12", "cusolver64_12.dll", {12}, {13}},
    {12, "libcusolver.so.11", "cusolver64_11.dll", {11, 4, 2}, {12}},
};
constexpr const LibraryDescription* cusolver_dependencies[] = {&cublaslt, &cublas, &nvjitlink, &cusparse};

constexpr ReleaseSeries nvrtc_series[] = {
    {13, "libnvrtc.so.13", "nvrtc64_130_0.dll", {13}, {14}},
    {12, "libnvrtc.so.12", "nvrtc64_120_0.dll", {12}, {13}},
    {11, "libnvrtc.so.11.2", "nvrtc64_112_0.dll", {11, 2}, {12}},
};
constexpr const char* nvrtc_names[] = {"libnvrtc.so"}; // For releases that are newer than these.

constexpr ReleaseSeries nvjitlink_series[] = {
    {13, "libnvJitLink.so.13", "nvJitLink_130_0.dll", {13}, {14}},
    {12, "libnvJitLink.so.12", "nvJitLink_120_0.dll", {12}, {13}},
};

constexpr const char* nvml_names[] = {"libnvidia-ml.so.1", "nvml.dll"};

} // namespace

constinit const LibraryDescription nvml{
    .name = "nvml",
    .title = "NVML",
    .variable = "LATECU_NVML",
    .symbol = "nvmlInit_v2",
    .version_function = {"nvmlSystemGetNVMLVersion", VersionFunction::as_text},
    .file_names = nvml_names,
    .order = SearchOrder::beside_driver,
};

constinit const LibraryDescription cublas{
    .name = "cublas",
    .title = "cuBLAS",
    .variable = "LATECU_CUBLAS",
    .wheel = "cublas",
    .symbol = "cublasCreate_v2",
    .version_function = {"cublasGetProperty"},
    .series = cublas_series,
    .dependencies = cublas_dependencies,
};

constinit const LibraryDescription cublaslt{
    .name = "cublaslt",
    .title = "cuBLASLt",
    .variable = "LATECU_CUBLASLT",
    .wheel = "cublas",
    .symbol = "cublasLtCreate",
    .version_function = {"cublasLtGetProperty"},
    .series = cublaslt_series,
};

constinit const LibraryDescription cufft{
    .name = "cufft",
    .title = "cuFFT",
    .variable = "LATECU_CUFFT",
    .wheel = "cufft",
    .symbol = "cufftCreate",
    .version_function = {"cufftGetProperty"},
    .series = cufft_series,
};

constinit const LibraryDescription curand{
    .name = "curand",
    .title = "cuRAND",
    .variable = "LATECU_CURAND",
    .wheel = "curand",
    .symbol = "curandCreateGenerator",
    .version_function = {"curandGetProperty"},
    .series = curand_series,
};

constinit const LibraryDescription cusparse{
    .name = "cusparse",
    .title = "cuSPARSE",
    .variable = "LATECU_CUSPARSE",
    .wheel = "cusparse",
    .symbol = "cusparseCreate",
    .version_function = {"cusparseGetProperty"},
    .series = cusparse_series,
    .dependencies = cusparse_dependencies,
};

constinit const LibraryDescription cusolver{
    .name = "cusolver",
    .title = "cuSOLVER",
    .variable = "LATECU_CUSOLVER",
    .wheel = "cusolver",
    .symbol = "cusolverDnCreate",
    .version_function = {"cusolverGetProperty"},
    .series = cusolver_series,
    .dependencies = cusolver_dependencies,
};

constinit const LibraryDescription nvrtc{
    .name = "nvrtc",
    .title = "NVRTC",
    .variable = "LATECU_NVRTC",
    .wheel = "cuda_nvrtc",
    .symbol = "nvrtcCreateProgram",
    .version_function = {"nvrtcVersion", VersionFunction::as_pair},
    .series = nvrtc_series,
    .file_names = nvrtc_names,
    .load_companions = load_nvrtc_builtins,
};

/// Before CUDA 12.3 it does not tell its version, and every function is named after a release.
constinit const LibraryDescription nvjitlink{
    .name = "nvjitlink",
    .title = "nvJitLink",
    .variable = "LATECU_NVJITLINK",
    .wheel = "nvjitlink",
    .version_function = {"nvJitLinkVersion", VersionFunction::as_pair},
    .series = nvjitlink_series,
};

const LibraryDescription* named(std::string_view name) noexcept {
    for (const LibraryDescription* library : all)
        if (name == library->name)
            return library;
    return nullptr;
}

} // namespace latecu::detail::catalog
