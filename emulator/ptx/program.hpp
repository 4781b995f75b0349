// A parsed PTX module, whose kernels are decoded when they are first launched.
#pragma once

#include "syntax/tree.hpp"

#include <mutex>

namespace latecu::ptx {

/// A kernel and all that it calls, decoded.
struct DecodedKernel;

/// It holds no addresses, so one program serves any number of contexts and threads. For signatures, attributes and
/// undefined names, ask the module: see syntax/queries.hpp.
class Program {
public:
    /// To link several modules, parse their texts as one.
    explicit Program(Module module);
    ~Program();

    const Module& module() const { return module_; }

    /// Writes the initial value of a variable in global or constant memory. `bytes` is the variable's memory, already
    /// zeroed, and `addresses` is what Launch::variables will be.
    void initialize(Index variable, std::byte* bytes, std::span<const std::uint64_t> addresses) const;

    /// Decodes one of Module::functions when it is first asked for. Throws a Fault of kind `unsupported` if the kernel
    /// reaches, by calls, an instruction that is not implemented.
    const DecodedKernel& kernel(Index function) const;
    /// The same kernel, decoded for the checks that find mistakes.
    const DecodedKernel& instrumented_kernel(Index function) const;

private:
    struct Decoded;

    const DecodedKernel& decoded(Index function, bool is_instrumented) const;

    Module module_;
    std::unique_ptr<Decoded[]> decoded_; ///< Two for each function.
    mutable std::mutex decoding_;
};

} // namespace latecu::ptx
