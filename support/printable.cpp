#include "support/printable.hpp"

#include "support/text.hpp"

namespace latecu::detail {

std::string printable(std::string_view raw) {
    std::string safe;
    put_printable(raw, [&](std::string_view piece) { safe += piece; });
    return safe;
}

} // namespace latecu::detail
