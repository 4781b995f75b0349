// Converts between latecu's UTF-8 and the UTF-16 that Windows takes.
#pragma once

#include "loader/core/string.hpp"

#ifndef NOMINMAX
#define NOMINMAX
#endif
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

namespace latecu::detail::os {

/// UTF-16 text on the C heap. If memory runs out it is empty.
class Wide {
public:
    explicit Wide(const char* utf8) noexcept : Wide(MultiByteToWideChar(CP_UTF8, 0, utf8, -1, nullptr, 0)) {
        MultiByteToWideChar(CP_UTF8, 0, utf8, -1, text_, capacity_);
    }
    ~Wide() { std::free(text_); }
    Wide(const Wide&) = delete;
    Wide& operator=(const Wide&) = delete;

    const wchar_t* c_str() const noexcept { return text_ ? text_ : L""; }

    /// Calls `fill(buffer, capacity)`, which returns a length as Windows functions do, and gives the text in UTF-8.
    template <class Fill>
    static String receive(Fill fill) noexcept {
        const Wide buffer(32768); // the bound on both paths and variables
        const auto capacity = static_cast<DWORD>(buffer.capacity_);
        const DWORD length = fill(buffer.text_, capacity);
        return length > 0 && length < capacity ? narrow(buffer.text_) : String();
    }

    static String narrow(const wchar_t* text) noexcept {
        const int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, nullptr, 0, nullptr, nullptr);
        auto* utf8 = static_cast<char*>(std::calloc(static_cast<std::size_t>(size) + 1, 1));
        if (utf8)
            WideCharToMultiByte(CP_UTF8, 0, text, -1, utf8, size, nullptr, nullptr);
        return String::adopt(utf8);
    }

private:
    explicit Wide(int capacity) noexcept
        : text_(static_cast<wchar_t*>(std::calloc(static_cast<std::size_t>(capacity) + 1, sizeof(wchar_t)))),
          capacity_(text_ ? capacity : 0) {}

    wchar_t* text_;
    int capacity_;
};

/// The system's words for an error code, on one line.
String error_message(DWORD error) noexcept;

} // namespace latecu::detail::os
