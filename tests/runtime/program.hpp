// Enough of a CUDA program to test the runtime with no toolkit: some of its declarations, and a translation unit
// that registers and launches as nvcc's would.
#pragma once

#include "runtime/generated/types.hpp"

#include <string>

namespace test {

using namespace latecu::runtime;

extern "C" {
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaSetValidDevices(int* devices, int count);
cudaError_t cudaDeviceReset();
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags);
cudaError_t cudaDeviceDisablePeerAccess(int peer);
cudaError_t cudaGetLastError();
const char* cudaGetErrorName(cudaError_t code);
const char* cudaGetErrorString(cudaError_t code);
cudaError_t cudaMalloc(void** address, size_t bytes);
cudaError_t cudaFree(void* address);
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address);
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream);
cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes);
cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaFuncGetParamCount(const void* function, size_t* count);
cudaError_t cudaVDPAUSetVDPAUDevice(int device, unsigned vdpau_device, void* get_function);
}

/// It has the variable `addend`, which is 1 at first, and a kernel that adds that to a word.
class Unit {
public:
    explicit Unit(const std::string& ptx_version = "7.0");
    Unit(const Unit&) = delete;
    Unit& operator=(const Unit&) = delete;
    ~Unit() { unregister(); }

    void unregister();

    /// Returns the last error.
    cudaError_t launch(int* word, cudaStream_t stream = nullptr) const;
    cudaError_t set_addend(int value) const;

    /// Only their addresses matter.
    char stub = 0, addend = 0;

private:
    std::string ptx_;
    struct {
        unsigned magic = 0x466243B1, version = 1;
        const char* code = nullptr;
        const void* parts = nullptr;
    } wrapper_;
    void* handle_ = nullptr;
};

/// A word of the current device's memory, which is zero at first. These throw if a call fails.
class Word {
public:
    Word();
    Word(const Word&) = delete;
    Word& operator=(const Word&) = delete;
    ~Word() { cudaFree(address); }

    /// Waits for the device first.
    int read() const;

    int* address = nullptr;
};

/// What one launch adds to a fresh word.
int launch_and_read(const Unit& unit);

} // namespace test
