// Hands the program the driver's own functions.
#include "runtime/core/failure.hpp"

#include <algorithm>

namespace latecu::runtime {

void cudaRuntimeGetVersion(int* version) {
    // The newest release of each major whose headers the registry has.
    required(version) = cuda_major == 12 ? 12090 : 13020;
}

void cudaGetDriverEntryPointByVersion(const char* symbol, void** function, unsigned version, unsigned long long flags,
                                      cudaDriverEntryPointQueryResult* status, cudaStream_t default_stream) {
    if (flags == cudaEnableDefault)
        flags = default_stream != nullptr ? cudaEnablePerThreadDefaultStream : cudaEnableLegacyStream;
    require(symbol != nullptr && function != nullptr);
    call(&Driver::GetProcAddress_v2, symbol, function, version, flags, status);
}

void cudaGetDriverEntryPoint(const char* symbol, void** function, unsigned long long flags,
                             cudaDriverEntryPointQueryResult* status, cudaStream_t default_stream) {
    // The program's minor version is not known, and a later one may have another signature under the same name. So
    // a later one is taken only for a function that the major's first release did not have.
    const int newest = std::min(driver().version(), cuda_major * 1000 + 990);
    for (int version = std::min(cuda_major * 1000, newest); version <= newest; version += 10) {
        cudaGetDriverEntryPointByVersion(symbol, function, version, flags, status, default_stream);
        if (*function != nullptr)
            return;
    }
}

} // namespace latecu::runtime
