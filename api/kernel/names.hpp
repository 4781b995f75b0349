// The kernels and variables of an image, and finding one by what a person calls it.
#pragma once

#include "api/kernel/cpp_name.hpp"
#include "support/image/code.hpp"

#include <map>
#include <mutex>
#include <span>

namespace latecu::detail {

enum class NameKind { kernel, variable };

class Names {
public:
    Names() = default;
    /// Reads all code that is not compressed.
    explicit Names(std::span<const Code> code);
    /// Of kernels whose symbols the driver has told.
    explicit Names(const std::vector<std::string>& kernels);

    bool has_kernels() const noexcept { return !symbols_[0].empty(); }

    /// The symbols that `name` is, or is the C++ name of. Overloads make several.
    std::vector<std::string> matches(NameKind kind, const std::string& name) const;

    /// A sentence with the few names that are nearest to one that is not there, or nothing.
    std::string suggestion(NameKind kind, const std::string& name) const;

    /// As much of each parameter's type as the kernel's PTX or its mangled name tells.
    std::vector<Scalar> parameters_of(const std::string& kernel) const;

private:
    struct Demangled {
        CppName name;
        const std::string* symbol;
    };

    void read_ptx(std::string_view ptx);
    const std::multimap<std::string, Demangled>& demangled(NameKind kind) const;

    /// By kind. A kernel has its parameters as PTX declares them.
    std::map<std::string, std::vector<Scalar>, std::less<>> symbols_[2];
    /// Made by the first look-up that needs them.
    mutable std::multimap<std::string, Demangled> demangled_[2];
    mutable std::mutex mutex_;
};

/// A resource of loaded code.
class HasNames {
public:
    virtual const Names& names() const noexcept = 0;

protected:
    ~HasNames() = default;
};

} // namespace latecu::detail
