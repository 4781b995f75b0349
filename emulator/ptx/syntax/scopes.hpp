// The symbol table: what each name means at the parser's position in the text.
#pragma once

#include "tree.hpp"

#include <unordered_map>

namespace latecu::ptx {

/// Words are short, and for those this is several times as quick as the standard hash.
struct WordHash {
    std::size_t operator()(std::string_view word) const {
        std::uint32_t hash = 0;
        for (const char letter : word)
            hash = hash * 131 + static_cast<unsigned char>(letter);
        return hash;
    }
};

struct Symbol {
    enum class Kind : std::uint8_t { reg, variable, function, label, branch_targets, call_targets };

    Kind kind{};
    Type type = Type::none;  ///< A register's.
    std::uint8_t vector = 1; ///< Likewise.
    /// Into the table for its kind. For a register, a number that tells its declaration from the function's others.
    Index index = 0;
    std::uint32_t count = 0; ///< The n of `name<n>`.
};

class Scopes {
public:
    struct Found {
        Symbol symbol;
        std::uint32_t number = 0; ///< The 7 of `%r7`, if that is one of `%r<n>`.
        bool is_innermost = false;
    };

    void open() { starts_.push_back(entries_.size()); }
    void close();

    /// The name must outlive the scope. False if the innermost scope has it already.
    bool declare(std::string_view name, const Symbol& symbol);
    /// Declares `prefix<symbol.count>`, at a cost that does not depend on the count.
    bool declare_numbered(std::string_view prefix, const Symbol& symbol);

    std::optional<Found> find(std::string_view name) const;

private:
    using Newest = std::unordered_map<std::string_view, Index, WordHash>;

    struct Entry {
        Symbol symbol;
        Index hidden;  ///< The entry of the same name in an outer scope.
        Index* newest; ///< Where its name's map points to it.
    };

    bool is_innermost(Index entry) const { return entry != no_index && entry >= starts_.back(); }
    bool add(Newest& names, std::string_view name, const Symbol& symbol);

    Newest plain_, numbered_;
    std::vector<Entry> entries_;
    std::vector<std::size_t> starts_;
};

} // namespace latecu::ptx
