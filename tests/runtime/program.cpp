#include "tests/runtime/program.hpp"

#include <stdexcept>
#include <utility>

namespace test {

extern "C" {
void* __cudaRegisterFatBinary(const void* wrapper);
void __cudaRegisterFunction(void* handle, const void* stub, const char*, const char* name, int, void*, void*, void*,
                            void*, int*);
void __cudaRegisterVar(void* handle, const void* shadow, const char*, const char* name, int, size_t, int, int);
void __cudaRegisterFatBinaryEnd(void* handle);
void __cudaUnregisterFatBinary(void* handle);
cudaError_t __cudaGetKernel(const void** kernel, const void* stub);
cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t, cudaStream_t);
}

namespace {

constexpr const char* after_version = R"(
.target sm_75
.address_size 64
.visible .global .u32 addend = 1;
.visible .entry add(.param .u64 word) {
    .reg .u64 %address;
    .reg .u32 %value;
    ld.param.u64 %address, [word];
    ld.global.u32 %value, [addend];
    red.add.u32 [%address], %value;
    ret;
})";

void must(cudaError_t code) {
    if (code != cudaSuccess)
        throw std::runtime_error(cudaGetErrorName(code));
}

} // namespace

Unit::Unit(const std::string& ptx_version) : ptx_(".version " + ptx_version + after_version) {
    wrapper_.code = ptx_.c_str();
    handle_ = __cudaRegisterFatBinary(&wrapper_);
    __cudaRegisterFunction(handle_, &stub, "add", "add", -1, nullptr, nullptr, nullptr, nullptr, nullptr);
    __cudaRegisterVar(handle_, &addend, "addend", "addend", 0, sizeof(int), 0, 0);
    __cudaRegisterFatBinaryEnd(handle_);
}

void Unit::unregister() {
    if (handle_ != nullptr)
        __cudaUnregisterFatBinary(std::exchange(handle_, nullptr));
}

cudaError_t Unit::launch(int* word, cudaStream_t stream) const {
    const void* kernel = nullptr;
    void* arguments[] = {&word};
    __cudaGetKernel(&kernel, &stub);
    __cudaLaunchKernel(kernel, {1, 1, 1}, {1, 1, 1}, arguments, 0, stream);
    return cudaGetLastError();
}

cudaError_t Unit::set_addend(int value) const {
    return cudaMemcpyToSymbol(&addend, &value, sizeof value, 0, cudaMemcpyHostToDevice);
}

Word::Word() {
    const int zero = 0;
    must(cudaMalloc(reinterpret_cast<void**>(&address), sizeof zero));
    must(cudaMemcpy(address, &zero, sizeof zero, cudaMemcpyHostToDevice));
    must(cudaDeviceSynchronize());
}

int Word::read() const {
    int value = 0;
    must(cudaDeviceSynchronize());
    must(cudaMemcpy(&value, address, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

int launch_and_read(const Unit& unit) {
    const Word word;
    must(unit.launch(word.address));
    return word.read();
}

} // namespace test
