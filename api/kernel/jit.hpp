// The options and logs of the driver's compiler, and the explanation of why it would not take an image.
#pragma once

#include "api/kernel/image.hpp"

#include <latecu/device.hpp>

#include <array>
#include <string>

namespace latecu::detail {

/// JitOptions as the driver's two lists, with room for its logs.
class JitArguments {
public:
    explicit JitArguments(const JitOptions& options);
    JitArguments(const JitArguments&) = delete;
    JitArguments& operator=(const JitArguments&) = delete;

    unsigned count() const noexcept { return count_; }
    sys::JitOption* names() noexcept { return names_.data(); }
    void** values() noexcept { return values_.data(); }

    /// What the driver has written to its logs, errors first.
    std::string log() const;

    /// Ends a call that took these arguments: passes the log on, and for a failure throws with all that explains it.
    void finish(sys::Result result, const char* function, const ImageInfo& image, Device device) const;

private:
    static constexpr std::size_t capacity = 9; ///< All that the constructor can add.

    void add(sys::JitOption name, std::size_t value);

    std::string* user_log_;
    std::string info_log_;
    std::string error_log_;
    std::array<sys::JitOption, capacity> names_{};
    std::array<void*, capacity> values_{};
    unsigned count_ = 0;
};

} // namespace latecu::detail
