// Sums up a call in one number. The caller and the recording driver each work it out, and must agree.
#pragma once

#include <latecu/sys/types.hpp>

#include <cstddef>
#include <cstring>
#include <type_traits>

namespace sys = latecu::sys;

/// Every byte that a pointer among the arguments leads to starts as this.
constexpr unsigned char filler = 0xa5;

class Digest {
public:
    explicit Digest(const char* export_name) { add(export_name, std::strlen(export_name)); }

    template <class... Args>
    sys::Result operator()(Args... arguments) {
        // NOLINTNEXTLINE(bugprone-sizeof-expression): pointers are meant
        (add(&arguments, std::is_same_v<Args, sys::EglFrame> ? frame_size : sizeof(Args)), ...);
        return static_cast<sys::Result>(state_ >> 1U | 0x10000U); // Never one of the driver's own codes.
    }

private:
    // The padding at the end of an EglFrame need not survive a call.
    static constexpr std::size_t frame_size = offsetof(sys::EglFrame, cuFormat) + sizeof(sys::ArrayFormat);

    void add(const void* data, std::size_t size) {
        for (std::size_t i = 0; i < size; ++i)
            state_ = (state_ ^ static_cast<const unsigned char*>(data)[i]) * 16777619U;
    }

    std::uint32_t state_ = 2166136261U; // FNV-1a
};
