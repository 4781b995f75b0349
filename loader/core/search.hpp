// The one mechanism for late loading: try places in turn, and keep the plain facts about each.
#pragma once

#include "loader/core/string.hpp"

#include <latecu/diagnosis.hpp>

#include <cstdint>
#include <span>

namespace latecu::detail {

class Trial;

using Origin = CandidateOrigin;
using Outcome = CandidateOutcome;

/// Tells files apart whatever their paths. All zero where unknown.
struct FileId {
    std::uint64_t device = 0;
    std::uint64_t index = 0;

    bool same_as(const FileId& other) const noexcept {
        return index != 0 && index == other.index && device == other.device;
    }
};

/// The facts about one path, which loader/diagnosis/candidates.cpp puts into words.
struct Attempt {
    String path;
    Origin origin = Origin::system;
    Outcome outcome = Outcome::absent;
    String fact;     ///< What goes with the outcome: a link's target, a processor, a symbol, the system's message.
    int version = 0; ///< What the library said of itself.
    FileId file;
    Attempt* next = nullptr;

    /// Records why the path will not do. Always false, for the caller to return.
    bool fail(Outcome why, std::initializer_list<std::string_view> fact_parts = {}) noexcept {
        outcome = why;
        fact = String(fact_parts);
        return false;
    }

    /// Whether someone asked for this very path, so that no other may take its place.
    bool named() const noexcept { return origin == Origin::program || origin == Origin::environment; }

    /// Whether there was anything at the path, as far as is known.
    bool found_something() const noexcept {
        return outcome != Outcome::absent && outcome != Outcome::relative && outcome != Outcome::unsearchable;
    }
};

/// Owns a list of attempts.
class Attempts {
public:
    constexpr Attempts() = default;
    explicit Attempts(Attempt* released) noexcept : first_(released) {}
    Attempts(Attempts&& other) noexcept : first_(other.release()) {}
    Attempts& operator=(Attempts&& other) noexcept {
        std::swap(first_, other.first_);
        return *this;
    }
    ~Attempts();

    /// Adds to the end. Null if memory has run out.
    Attempt* add(Attempt attempt) noexcept;

    Attempt* first() const noexcept { return first_; }

    /// Gives up the list, which is then never freed.
    Attempt* release() noexcept { return std::exchange(first_, nullptr); }

private:
    Attempt* first_ = nullptr;
};

/// How a search judges and loads files. A check that says no calls `Attempt::fail`.
struct SearchPolicy {
    std::span<const char* const> symbols = {};                      ///< Exports without which a library is not the one.
    bool (*check_file)(Attempt&, void* context) noexcept = nullptr; ///< Judges a sound file before it is loaded.
    void* (*open)(Attempt&, Trial&, void* context) noexcept = nullptr; ///< Claims and loads a file in a way of its own.
    bool (*check_loaded)(Attempt&, void* library, void* context) noexcept = nullptr; ///< Judges a loaded library.
    void* context = nullptr;
    void (*on_open)(const char* path) = nullptr;
    bool locate_only = false; ///< Choose the first sound file, and load nothing.
};

/// A search takes offers until one is good, and ignores those that come later. A library that it turns down is
/// unloaded; the one that it chooses is not, even when the search is destroyed.
class Search {
public:
    /// `names` are file names, best first.
    explicit Search(std::span<const char* const> names, const SearchPolicy& policy = {}) noexcept
        : names_(names), policy_(policy) {}

    void offer_file(String path, Origin origin) noexcept;

    /// Offers each wanted name in a folder. A folder that is not absolute is recorded and not looked at.
    void offer_folder(std::string_view folder, Origin origin) noexcept;

    /// Offers a folder at a fixed place in the system.
    void offer_fixed_folder(std::string_view folder, Origin origin) noexcept;

    /// Gives a sound file that was turned down another chance, without `check_file`.
    void reconsider(Attempt& attempt) noexcept;

    /// Takes back the choice, which lets the search go on, and lets go of the library.
    void withdraw(Outcome why, std::string_view fact) noexcept;

    bool wants(std::string_view name) const noexcept;
    std::span<const char* const> names() const noexcept { return names_; }
    const SearchPolicy& policy() const noexcept { return policy_; }

    Attempt* first() const noexcept { return attempts_.first(); }
    Attempt* chosen() const noexcept { return chosen_; }
    void* library() const noexcept { return library_; }

    /// The attempts, now the caller's to keep.
    Attempts take_attempts() noexcept { return std::move(attempts_); }

private:
    bool repeats(const Attempt& attempt) const noexcept;
    bool passes(Attempt& attempt, void* library) const noexcept;
    void* open(Attempt& attempt, Trial& trial) const noexcept;
    void load(Attempt& attempt) noexcept;

    std::span<const char* const> names_;
    SearchPolicy policy_;
    Attempts attempts_;
    Attempt* chosen_ = nullptr;
    void* library_ = nullptr;
};

/// The attempt that best explains why a search failed; null if nothing was found anywhere.
const Attempt* main_obstacle(const Attempt* attempts) noexcept;

/// Whether a file is in a folder called "stubs", where toolkits keep libraries that are only for linking.
bool in_stubs_folder(const char* path) noexcept;

/// For a `check_file`: false, with the attempt saying why, in a statically linked program. NVIDIA's libraries load
/// there, and then fail or crash.
bool check_not_static(Attempt& attempt) noexcept;

/// Loads the library `name` from beside `owner`, so that when `owner` asks for it by bare name it gets its own.
/// False if there is no sound one.
bool load_companion(const char* owner, const char* name) noexcept;

} // namespace latecu::detail
