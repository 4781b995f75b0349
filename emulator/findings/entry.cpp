#include "emulator/findings/entry.hpp"

#include <algorithm>
#include <functional>

namespace latecu::findings {
namespace {

constexpr std::size_t most_frames_shown = 16;

std::string position_of(const Frame& frame) {
    return frame.file.empty() ? frame.position : frame.file + ':' + std::to_string(frame.line);
}

// Source lines identify a place without its kernel's name, so a template's instances share their findings.
std::string place_of(const Side& side) {
    const bool has_lines = !side.kernel_frames.empty() && !side.kernel_frames.back().file.empty();
    std::string place = has_lines ? "" : side.kernel;
    for (const auto* frames : {&side.kernel_frames, &side.host_frames})
        for (const Frame& frame : *frames)
            place += '\t' + position_of(frame);
    return place;
}

void add_stack(std::string& text, const std::string& heading, const std::vector<Frame>& frames) {
    if (frames.empty())
        return;
    text += "\n    " + heading + ':';
    for (std::size_t index = 0; index < std::min(frames.size(), most_frames_shown); ++index)
        text += "\n        " + text_of(frames[index]);
    if (frames.size() > most_frames_shown)
        text += "\n        ...";
}

bool lacks_lines(const Entry& entry, std::vector<Frame> Side::*stack) {
    return std::any_of(entry.sides.begin(), entry.sides.end(), [&](const Side& side) {
        const std::vector<Frame>& frames = side.*stack;
        return !frames.empty() && frames.front().file.empty();
    });
}

} // namespace

Fingerprint fingerprint_of(const Entry& entry) {
    std::vector<std::string> places;
    for (const Side& side : entry.sides)
        if (std::string place = place_of(side); !side.is_context && !place.empty())
            places.push_back(std::move(place));
    std::sort(places.begin(), places.end());

    std::string all = std::string(name_of(entry.kind)) + (entry.is_suppressed ? " suppressed" : "");
    // One call can leak things of several sorts, which the label names.
    if (entry.kind == Kind::leaks && !entry.sides.empty())
        all += entry.sides.front().label;
    for (const std::string& place : places)
        all += '\n' + place;
    return std::hash<std::string>()(places.empty() ? all + entry.message : all);
}

std::string text_of(const Frame& frame) {
    return (frame.function.empty() ? "" : frame.function + " at ") + position_of(frame);
}

std::string text_of(const Entry& entry) {
    std::string text = entry.message + " [" + std::string(name_of(entry.kind)) + ']';
    for (const Side& side : entry.sides) {
        add_stack(text, side.label, side.kernel_frames);
        add_stack(text, side.kernel_frames.empty() ? side.label : "the launch of " + side.label, side.host_frames);
    }
    if (lacks_lines(entry, &Side::kernel_frames))
        text += "\n    For the kernel's source lines, compile it with nvcc's -lineinfo.";
    if (lacks_lines(entry, &Side::host_frames))
        text += "\n    For the host's source lines, compile it with -g.";
    return text;
}

} // namespace latecu::findings
