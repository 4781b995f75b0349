#include "loader/core/entries.hpp"

#include "loader/generated/entry_data.hpp"
#include "loader/generated/error_data.hpp"

namespace latecu::detail {
namespace {

const error_data::Row* find_error(int code) noexcept {
    for (const auto& row : error_data::rows) {
        if (row.code == code)
            return &row;
    }
    return nullptr;
}

} // namespace

const char* entry_name(std::size_t index) noexcept {
    return entry_data::strings + entry_data::rows[index].name;
}

int entry_since(std::size_t index) noexcept {
    return entry_data::rows[index].since;
}

const char* error_name(int code) noexcept {
    const auto* row = find_error(code);
    return row ? error_data::strings + row->name : nullptr;
}

const char* error_text(int code) noexcept {
    const auto* row = find_error(code);
    return row ? error_data::strings + row->text : nullptr;
}

} // namespace latecu::detail
