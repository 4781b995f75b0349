#include "emulator/findings/log.hpp"

namespace latecu::findings {
namespace {

std::string times(std::uint64_t count) {
    return count == 1 ? "once" : std::to_string(count) + " times";
}

// A kernel's innermost frame is often in one of CUDA's headers, so this gives the kernel's own line.
std::string short_place(const Entry& entry) {
    for (const Side& side : entry.sides) {
        if (!side.is_context && !side.kernel_frames.empty())
            return text_of(side.kernel_frames.back());
        if (!side.is_context && !side.host_frames.empty())
            return text_of(side.host_frames.front());
    }
    return entry.message;
}

} // namespace

bool Log::add(const Entry& entry) {
    const Fingerprint place = fingerprint_of(entry);
    if (indexes_.contains(place)) {
        repeat(place, entry.count);
        return false;
    }
    entries_.push_back(entry);
    indexes_.emplace(place, entries_.size() - 1);
    suppressed_ += entry.is_suppressed ? 1 : 0;
    return true;
}

void Log::repeat(Fingerprint place, std::uint64_t count) {
    if (const auto found = indexes_.find(place); found != indexes_.end())
        entries_[found->second].count += count;
}

std::string Log::summary() const {
    std::string text = "summary: " + count_findings(size());
    if (suppressed_ != 0)
        text += ", and " + std::to_string(suppressed_) + " suppressed";
    for (const Entry& entry : entries_)
        if (!entry.is_suppressed)
            text += "\n    " + std::string(name_of(entry.kind)) + ", " + times(entry.count) + ": " + short_place(entry);
    return text;
}

std::string count_findings(std::size_t count) {
    return std::to_string(count) + (count == 1 ? " finding" : " findings");
}

} // namespace latecu::findings
