// A kernel's printf. Its arguments lie in a buffer, each aligned to its size.
#include "instructions.hpp"

#include <cstdio>
#include <cstring>

namespace latecu::ptx {
namespace {

/// No field is made wider, or more precise.
constexpr int widest_field = 1 << 16;

class Printer {
public:
    Printer(Gang& gang, const Op& op, unsigned lane)
        : gang_(gang), op_(op), lane_(lane), next_argument_(gang.get(op.source(1), lane)) {}

    std::string print(std::string_view format) {
        for (rest_ = format; !rest_.empty();) {
            text_ += take_while([](char letter) { return letter != '%'; });
            if (!rest_.empty())
                convert();
        }
        return std::move(text_);
    }
    u32 arguments_taken() const { return arguments_; }

private:
    template <class Condition>
    std::string_view take_while(const Condition& condition) {
        const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, condition));
        rest_.remove_prefix(taken.size());
        return taken;
    }
    std::string_view take_any(std::string_view letters) {
        return take_while([&](char letter) { return letters.find(letter) != std::string_view::npos; });
    }
    bool take(char letter) {
        const bool is_next = rest_.starts_with(letter);
        rest_.remove_prefix(is_next);
        return is_next;
    }

    u64 argument(u8 size) {
        next_argument_ = round_up(next_argument_, size) + size;
        ++arguments_;
        u64 value = 0;
        std::memcpy(&value, gang_.memory->access(gang_, op_, {.size = size}, next_argument_ - size, lane_), size);
        return value;
    }

    int take_number() {
        if (take('*'))
            return std::clamp(static_cast<int>(argument(4)), -widest_field, widest_field);
        int number = 0;
        for (const char digit : take_any("0123456789"))
            number = std::min(10 * number + (digit - '0'), widest_field);
        return number;
    }

    template <class T>
    void append(const std::string& conversion, T value) {
        const std::string format = '%' + flags_ + "*.*" + conversion;
        const int size = std::max(std::snprintf(nullptr, 0, format.c_str(), width_, precision_, value), 0);
        text_.resize(text_.size() + size);
        std::snprintf(&text_.end()[-size], size + 1, format.c_str(), width_, precision_, value);
    }

    void append_padded(const std::string& text) {
        const bool is_left = width_ < 0 || flags_.find('-') != std::string::npos;
        const std::string padding(std::max<std::size_t>(std::abs(width_), text.size()) - text.size(), ' ');
        text_ += is_left ? text + padding : padding + text;
    }

    void convert() {
        const std::string_view start = rest_;
        take('%');
        flags_ = take_any("#0- +");
        width_ = take_number();
        precision_ = take('.') ? take_number() : -1;
        const std::string_view length = take_any("hlzjt");
        // As with a real driver, `long` is the host's.
        const u8 size = length == "l" ? sizeof(long) : length.empty() || length[0] == 'h' ? 4 : 8;
        const unsigned unused = length == "hh" ? 56 : length == "h" ? 48 : 64 - 8U * size;
        const std::string letter(rest_.substr(0, 1));
        rest_.remove_prefix(letter.size());
        const auto is_one_of = [&](std::string_view letters) {
            return !letter.empty() && letters.find(letter) != std::string_view::npos;
        };

        if (letter == "%") {
            text_ += '%';
        } else if (is_one_of("di")) {
            append("lld", static_cast<long long>(argument(size) << unused) >> unused);
        } else if (is_one_of("ouxX")) {
            append("ll" + letter, static_cast<unsigned long long>(argument(size) << unused) >> unused);
        } else if (is_one_of("eEfFgGaA")) {
            append(letter, std::bit_cast<double>(argument(8)));
        } else if (letter == "c") {
            append_padded(std::string(1, static_cast<char>(argument(4))));
        } else if (letter == "p") {
            const u64 address = argument(8);
            append_padded(address == 0 ? "(nil)" : hexadecimal(address));
        } else if (letter == "s") {
            const u64 address = argument(8);
            append_padded(
                read_text(gang_, op_, lane_, address, precision_ < 0 ? SIZE_MAX : static_cast<u32>(precision_)));
        } else {
            text_ += start.substr(0, start.size() - rest_.size());
        }
    }

    Gang& gang_;
    const Op& op_;
    unsigned lane_;
    u64 next_argument_;
    u32 arguments_ = 0;
    std::string_view rest_;
    std::string text_, flags_;
    int width_ = 0, precision_ = -1;
};

} // namespace

std::string read_text(Gang& gang, const Op& op, unsigned lane, u64 address, std::size_t most) {
    if (address == 0)
        return "(null)";
    std::string text;
    while (text.size() < most) {
        const auto letter = static_cast<char>(*gang.memory->access(gang, op, {.size = 1}, address + text.size(), lane));
        if (letter == '\0')
            break;
        text += letter;
    }
    return text;
}

// Unlike the host's, it returns the number of its arguments.
void print_formatted(Gang& gang, const Op& op) {
    for (const unsigned lane : gang.active) {
        Printer printer(gang, op, lane);
        const u64 format = gang.get(op.source(0), lane);
        if (format != 0)
            gang.grid->host().print(printer.print(read_text(gang, op, lane, format)));
        gang.set(op.result(), lane, format == 0 ? UINT32_MAX : printer.arguments_taken());
    }
}

} // namespace latecu::ptx
