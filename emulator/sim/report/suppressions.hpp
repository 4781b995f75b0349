// Rules that say which findings are known and accepted. docs/debugging.md has the file's format.
#pragma once

#include "emulator/findings/entry.hpp"

#include <bitset>
#include <filesystem>

namespace latecu::emulator {

class Suppressions {
public:
    /// A pattern that is empty matches anything.
    struct Rule {
        std::bitset<findings::kinds.size()> kinds;
        std::string kernel, function, file;
    };

    /// Refuses a file that cannot be read, or that has a bad line.
    static Suppressions read(const std::filesystem::path& file);

    bool match(const findings::Entry& entry) const;

private:
    std::vector<Rule> rules_;
};

} // namespace latecu::emulator
