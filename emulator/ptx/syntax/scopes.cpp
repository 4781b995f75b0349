// Declares and looks up names, including numbered registers such as %r<100>.
#include "scopes.hpp"
#include "constants.hpp"

namespace latecu::ptx {

void Scopes::close() {
    for (; entries_.size() > starts_.back(); entries_.pop_back())
        *entries_.back().newest = entries_.back().hidden;
    starts_.pop_back();
}

bool Scopes::add(Newest& names, std::string_view name, const Symbol& symbol) {
    Index& newest = names.try_emplace(name, no_index).first->second;
    if (is_innermost(newest))
        return false;
    entries_.push_back({symbol, newest, &newest});
    newest = static_cast<Index>(entries_.size() - 1);
    return true;
}

bool Scopes::declare(std::string_view name, const Symbol& symbol) {
    const auto existing = find(name);
    return !(existing && existing->is_innermost) && add(plain_, name, symbol);
}

bool Scopes::declare_numbered(std::string_view prefix, const Symbol& symbol) {
    return add(numbered_, prefix, symbol);
}

std::optional<Scopes::Found> Scopes::find(std::string_view name) const {
    const auto newest = [](const Newest& names, std::string_view key) {
        const auto found = names.find(key);
        return found == names.end() ? no_index : found->second;
    };
    const Index plain = newest(plain_, name);

    std::size_t prefix = name.size();
    while (prefix > 0 && is_digit(name[prefix - 1]))
        --prefix;
    if (const auto number = prefix < name.size() ? to_decimal(name.substr(prefix)) : std::nullopt) {
        Index entry = newest(numbered_, name.substr(0, prefix));
        while (entry != no_index && *number >= entries_[entry].symbol.count)
            entry = entries_[entry].hidden;
        if (entry != no_index && (plain == no_index || entry > plain))
            return Found{entries_[entry].symbol, *number, is_innermost(entry)};
    }
    if (plain == no_index)
        return std::nullopt;
    return Found{entries_[plain].symbol, 0, is_innermost(plain)};
}

} // namespace latecu::ptx
