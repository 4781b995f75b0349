// A parsed module, ready to run.
#pragma once

#include "syntax/tree.hpp"

#include <mutex>

namespace latecu::ptx {

/// A kernel and all that it calls, decoded.
struct DecodedKernel;

/// It holds no addresses, so one program serves any number of contexts and threads. Signatures, attributes, variables
/// and undefined names are read from the module, with the help of syntax/facts.hpp.
class Program {
public:
    /// To link several modules, parse their texts as one.
    explicit Program(Module module);
    ~Program();

    const Module& module() const { return module_; }

    /// Writes the initial value of a variable in global or constant memory over `bytes`, which are zeros and as many as
    /// the variable has. `addresses` is what Launch::variables will be.
    void initialize(Index variable, std::byte* bytes, std::span<const std::uint64_t> addresses) const;

    /// Decodes one of Module::functions when it is first asked for. Throws a Fault of kind `unsupported` if the kernel
    /// reaches, by calls, an instruction that is not implemented.
    const DecodedKernel& kernel(Index function) const;

private:
    struct Decoded;

    Module module_;
    std::unique_ptr<Decoded[]> decoded_;
    mutable std::mutex decoding_;
};

} // namespace latecu::ptx
