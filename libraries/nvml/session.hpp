// Loads and initialises NVML, and calls its functions. The readings and choose_device both use it.
#pragma once

#include "support/generated/nvml.hpp"

#include <latecu/capabilities.hpp>
#include <latecu/late_library.hpp>

namespace latecu::detail {

class NvmlSession {
public:
    /// Searches on the first call.
    static const NvmlSession& get();

    const LateLibrary& library() const noexcept { return library_; }

    /// Calls an entry, if the library has it.
    template <class... Parameters, class... Args>
    sys::nvml::Return call(sys::nvml::Return (*sys::nvml::Table::*entry)(Parameters...), Args... arguments) const {
        return table_.*entry != nullptr ? (table_.*entry)(arguments...) : sys::nvml::error_function_not_found;
    }

    /// Starts NVML, unless that is done, and leaves it started. Returns why it could not, or nothing.
    std::string start() const;

    struct Found {
        sys::nvml::Device device = nullptr;
        std::string problem;
    };

    /// Starts NVML, and finds a GPU or a MIG instance.
    Found find(const Uuid& uuid) const;

    /// A device's memory in the newer form, whichever the library has.
    sys::nvml::Return read_memory(sys::nvml::Device device, sys::nvml::Memory_v2& memory) const;

    /// NVML's description of a status, and its number.
    std::string describe_status(sys::nvml::Return status) const;

private:
    explicit NvmlSession(LateLibrary library);

    LateLibrary library_;
    sys::nvml::Table table_{};
};

} // namespace latecu::detail
