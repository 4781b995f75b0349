// The state that all parts of the parser share: the tokens, the scopes and the module being built.
#pragma once

#include "constants.hpp"
#include "parse.hpp"
#include "scopes.hpp"

#include <map>
#include <memory_resource>

namespace latecu::ptx {

struct ParserState {
    explicit ParserState(std::string_view text) : in(text) { module.storage = storage; }

    /// Copies into the module's storage.
    template <class T>
    std::span<T> keep(std::span<const T> items) {
        static_assert(std::is_trivially_destructible_v<T>);
        if (items.empty())
            return {};
        T* kept = static_cast<T*>(storage->allocate(items.size_bytes(), alignof(T)));
        std::uninitialized_copy(items.begin(), items.end(), kept);
        return {kept, items.size()};
    }
    std::string_view keep(std::string_view text) { return {keep<char>(text).data(), text.size()}; }

    /// Accounts for memory that the text asks for without spelling it out.
    void expand(std::uint64_t bytes) {
        if (bytes > limits::expansion_bytes - expanded)
            in.fail("numbered names and the padding of initial values take more than the limit of {} bytes",
                    limits::expansion_bytes);
        expanded += bytes;
    }

    void declare(std::string_view name, const Symbol& symbol) {
        if (!scopes.declare(name, symbol))
            in.fail("{} is defined twice", quote(name));
    }

    /// The place in Module::files of the file with this number in the present module.
    Index file(std::uint64_t number) {
        const auto [entry, is_new] = files.try_emplace(number, static_cast<Index>(module.files.size()));
        if (is_new)
            module.files.emplace_back();
        return entry->second;
    }

    /// The place in Module::inlined_functions of the name that is at an offset from a label of `.debug_str`.
    Index inlined_function(std::string_view label, std::uint64_t offset) {
        const auto [entry, is_new] =
            inlined_functions.try_emplace({label, offset}, static_cast<Index>(module.inlined_functions.size()));
        if (is_new)
            module.inlined_functions.emplace_back();
        return entry->second;
    }

    std::shared_ptr<std::pmr::memory_resource> storage = std::make_shared<std::pmr::monotonic_buffer_resource>();
    Module module;
    Tokens in;
    Scopes scopes;
    std::map<std::uint64_t, Index> files;
    std::map<std::pair<std::string_view, std::uint64_t>, Index> inlined_functions;
    std::vector<Index*> function_references; ///< To be redirected if they turn out to name aliases.
    std::uint64_t expanded = 0;
};

} // namespace latecu::ptx
