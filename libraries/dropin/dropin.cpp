// What the first call through any library's drop-in does. Nothing here needs the C++ runtime.
#include "libraries/dropin/dropin.h"

#include "libraries/catalog/catalog.hpp"
#include "libraries/catalog/dropin_major.hpp"
#include "libraries/catalog/find.hpp"
#include "libraries/catalog/version.hpp"
#include "loader/core/os.hpp"

#include <latecu/detail/publish.hpp>
#include <latecu/driver.hpp>

#include <atomic>
#include <cstring>
#include <new>

namespace latecu::detail {
namespace {

/// What a search left. The one that a drop-in keeps lasts until exit.
struct Finding {
    LibraryFacts facts;
    String version;
    String explanation;
};

/// A drop-in's list of exports.
class Export {
public:
    explicit Export(const latecu_dropin& dropin) noexcept : at_(dropin.exports) {}

    explicit operator bool() const noexcept { return *at_ != '\0'; }
    void operator++() noexcept { at_ += std::strlen(at_) + 1; }

    char returns() const noexcept { return *at_; }
    const char* name() const noexcept { return at_ + 1; }

private:
    const char* at_;
};

template <class Part>
struct Pair {
    Part real, imaginary;
};

template <class T>
T zero() {
    return {};
}

/// Each of these serves every list of parameters, since the caller clears the arguments away.
void* fallback(const latecu_dropin& dropin, char returns, bool have_library) noexcept {
    switch (returns) {
    case *LATECU_RETURNS_status:
        return reinterpret_cast<void*>(have_library ? dropin.not_supported : dropin.not_initialized);
    case *LATECU_RETURNS_init_status:
        return reinterpret_cast<void*>(have_library ? dropin.not_supported : dropin.not_loaded);
    case *LATECU_RETURNS_text:
        return reinterpret_cast<void*>(dropin.explain);
    case *LATECU_RETURNS_float:
        return reinterpret_cast<void*>(&zero<float>);
    case *LATECU_RETURNS_double:
        return reinterpret_cast<void*>(&zero<double>);
    case *LATECU_RETURNS_float_pair:
        return reinterpret_cast<void*>(&zero<Pair<float>>);
    case *LATECU_RETURNS_double_pair:
        return reinterpret_cast<void*>(&zero<Pair<double>>);
    default:
        return reinterpret_cast<void*>(&zero<std::size_t>);
    }
}

/// Nothing says which of a user's list every release has, so any one of them will do.
bool has_an_export(Attempt& attempt, void* library, void* context) noexcept {
    const latecu_dropin& dropin = *static_cast<const latecu_dropin*>(context);
    for (Export each(dropin); each; ++each)
        if (os::find_symbol(library, each.name()) != nullptr)
            return true;
    return attempt.fail(Outcome::missing_symbol, {Export(dropin).name()});
}

/// Searches for a library of latecu_add_dropin's.
LibraryFacts find_uncatalogued(latecu_dropin dropin) noexcept {
    return find_library(
        {.title = dropin.title, .variable = dropin.variable, .file_names = {dropin.file_names, dropin.file_name_count}},
        {.cuda_major = dropin.cuda_major, .vet = has_an_export, .context = &dropin});
}

const LibraryDescription* catalog_entry(const latecu_dropin& dropin) noexcept {
    return dropin.file_names == nullptr ? catalog::named(dropin.name) : nullptr;
}

Finding search(const latecu_dropin& dropin) noexcept {
    const LibraryDescription* const entry = catalog_entry(dropin);
    Finding found{entry ? find_nvidia_library(*entry, {.cuda_major = dropin.cuda_major}) : find_uncatalogued(dropin)};
    // Were it to find a GPU by itself, it would be given the CPU device's pointers.
    if (entry != nullptr && driver().is_cpu())
        refuse_if_emulated(*entry, found.facts);
    if (found.facts.library == nullptr) {
        found.explanation = {found.facts.summary.view()};
        return found;
    }
    found.explanation = {found.facts.summary.view(), ", which has no words for this"};
    if (entry != nullptr)
        found.version = version_text_of(*entry, found.facts.library);
    return found;
}

/// Searches on the first call. Null if memory has run out.
const Finding* finding_of(const latecu_dropin& dropin) noexcept {
    static constinit Turns turns;
    std::atomic_ref outcome(*dropin.outcome);
    const auto make = [&]() -> void* {
        void* const memory = std::malloc(sizeof(Finding));
        return memory != nullptr ? new (memory) Finding(search(dropin)) : nullptr;
    };
    return static_cast<const Finding*>(compute_once(outcome, turns, make, [](void* unwanted) {
        static_cast<Finding*>(unwanted)->~Finding();
        std::free(unwanted);
    }));
}

constexpr const char* out_of_memory = "Could not load the library: out of memory";

} // namespace
} // namespace latecu::detail

using namespace latecu::detail;

void latecu_dropin_announce(const latecu_dropin* dropin) {
    if (const LibraryDescription* entry = catalog_entry(*dropin))
        set_dropin_major(*entry, dropin->cuda_major);
}

void latecu_dropin_load(const latecu_dropin* dropin) {
    const std::atomic_ref table(*dropin->table);
    if (table.load(std::memory_order_acquire) != nullptr)
        return;
    const Finding* const found = finding_of(*dropin);
    void* const library = found != nullptr ? found->facts.library : nullptr;
    // Threads that race through here have the same finding, and so write the same values.
    void** slot = dropin->slots;
    for (Export each(*dropin); each; ++each) {
        void* const function = library != nullptr ? os::find_symbol(library, each.name()) : nullptr;
        std::atomic_ref(*slot++).store(function != nullptr ? function
                                                           : fallback(*dropin, each.returns(), library != nullptr),
                                       std::memory_order_relaxed);
    }
    table.store(dropin->slots, std::memory_order_release);
}

latecu_library latecu_dropin_report(const latecu_dropin* dropin) {
    const Finding* const found = finding_of(*dropin);
    if (found == nullptr)
        return {.loaded = 0, .path = "", .version = "", .summary = out_of_memory, .advice = ""};
    return {.loaded = found->facts.library != nullptr,
            .path = found->facts.path.c_str(),
            .version = found->version.c_str(),
            .summary = found->facts.summary.c_str(),
            .advice = found->facts.advice.c_str()};
}

const char* latecu_dropin_explain(const latecu_dropin* dropin) {
    const Finding* const found = finding_of(*dropin);
    return found != nullptr ? found->explanation.c_str() : out_of_memory;
}
