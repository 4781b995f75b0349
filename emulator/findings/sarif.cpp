#include "emulator/findings/sarif.hpp"

#include <nlohmann/json.hpp>

#include <cerrno>
#include <fstream>
#include <system_error>

namespace latecu::findings {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr const char* tool_name = "latecu";
constexpr const char* root_name = "SRCROOT";
constexpr const char* fingerprint_name = "latecuPlace/v1";

fs::path resolved(const fs::path& path) {
    std::error_code error;
    fs::path real = fs::weakly_canonical(path, error);
    return error ? path.lexically_normal() : real;
}

fs::path checkout_of(const fs::path& folder) {
    std::error_code ignored;
    for (fs::path above = resolved(folder); above.has_relative_path(); above = above.parent_path())
        if (fs::exists(above / ".git", ignored))
            return above;
    return resolved(folder);
}

std::string uri_of(const fs::path& path) {
    constexpr std::string_view unreserved = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/";
    constexpr std::string_view digits = "0123456789ABCDEF";
    std::string uri = !path.is_absolute() ? "" : path.has_root_name() ? "file:///" : "file://";
    for (const char8_t byte : path.generic_u8string()) {
        const auto letter = static_cast<char>(byte);
        if (unreserved.find(letter) != std::string_view::npos || (letter == ':' && path.is_absolute()))
            uri += letter;
        else
            uri += {'%', digits[byte / 16], digits[byte % 16]};
    }
    return uri;
}

// SARIF takes braces for placeholders, unless they are doubled.
Json message_of(std::string_view text) {
    std::string escaped;
    for (const char letter : text) {
        if (letter == '{' || letter == '}')
            escaped += letter;
        escaped += letter;
    }
    return {{"text", escaped}};
}

/// Turns entries into the results of a run.
class Results {
public:
    explicit Results(fs::path root) : root_(std::move(root)) {}

    Json result_of(const Entry& entry) {
        Json result{{"ruleId", name_of(entry.kind)},
                    {"ruleIndex", static_cast<int>(entry.kind)},
                    {"level", "error"},
                    {"message", message_of(text_of(entry))},
                    {"partialFingerprints", {{fingerprint_name, std::to_string(fingerprint_of(entry))}}},
                    {"occurrenceCount", entry.count}};
        Json places = Json::array();
        for (const Side& side : entry.sides) {
            std::vector<Frame> frames = side.kernel_frames;
            frames.insert(frames.end(), side.host_frames.begin(), side.host_frames.end());
            if (frames.empty())
                continue;
            // SARIF wants a result's stacks to differ.
            Json& stacks = result["stacks"];
            Json stack = stack_of(side.label, frames);
            if (std::find(stacks.begin(), stacks.end(), stack) == stacks.end())
                stacks.push_back(std::move(stack));
            if (const Frame* const frame = best_of(frames)) {
                places.push_back(location_of(*frame));
                places.back()["message"] = message_of(side.label);
                places.back()["id"] = places.size();
            }
        }
        result["locations"] = Json::array({main_location(entry, places)});
        if (!places.empty())
            result["relatedLocations"] = std::move(places);
        return result;
    }

private:
    const Json& artifact_of(const std::string& file) {
        Json& artifact = artifacts_[file];
        if (artifact.is_null()) {
            const fs::path given(std::u8string(file.begin(), file.end()));
            const fs::path path = given.is_absolute() ? resolved(given) : given.lexically_normal();
            const fs::path inside = path.is_absolute() ? path.lexically_relative(root_) : path;
            if (!inside.empty() && *inside.begin() != "..")
                artifact = {{"uri", uri_of(inside)}, {"uriBaseId", root_name}};
            else
                artifact = {{"uri", uri_of(path)}};
        }
        return artifact;
    }

    /// The innermost frame in the project's own sources, or else the innermost with a file, or else null.
    const Frame* best_of(const std::vector<Frame>& frames) {
        const Frame* best = nullptr;
        for (const Frame& frame : frames) {
            if (!frame.file.empty() && artifact_of(frame.file).contains("uriBaseId"))
                return &frame;
            if (!frame.file.empty() && !best)
                best = &frame;
        }
        return best;
    }

    Json location_of(const Frame& frame) {
        Json location = Json::object();
        if (!frame.function.empty())
            location["logicalLocations"] = Json::array({{{"fullyQualifiedName", frame.function}}});
        if (frame.file.empty())
            location["message"] = message_of(text_of(frame));
        else
            location["physicalLocation"] = {{"artifactLocation", artifact_of(frame.file)},
                                            {"region", {{"startLine", std::max<std::uint32_t>(frame.line, 1)}}}};
        return location;
    }

    Json stack_of(const std::string& label, const std::vector<Frame>& frames) {
        Json stack{{"message", message_of(label)}};
        for (const Frame& frame : frames)
            stack["frames"].push_back({{"location", location_of(frame)}});
        return stack;
    }

    /// Takes it out of `places`. GitHub refuses a result that names no file, so the program's name may have to serve.
    Json main_location(const Entry& entry, Json& places) {
        if (places.empty())
            return location_of({.file = entry.program.empty() ? "program" : entry.program});
        auto best = std::find_if(places.begin(), places.end(), [](const Json& place) {
            return place.at("physicalLocation").at("artifactLocation").contains("uriBaseId");
        });
        best = best != places.end() ? best : places.begin();
        Json location = std::move(*best);
        places.erase(best);
        return location;
    }

    fs::path root_;
    std::unordered_map<std::string, Json> artifacts_;
};

Json empty_document(const fs::path& root) {
    Json driver{{"name", tool_name}, {"version", LATECU_VERSION_TEXT}};
    for (const KindListing& kind : kinds)
        driver["rules"].push_back({{"id", kind.name}, {"shortDescription", message_of(kind.description)}});
    const Json run{{"tool", {{"driver", driver}}},
                   {"originalUriBaseIds", {{root_name, {{"uri", uri_of(root / "")}}}}},
                   {"results", Json::array()}};
    return {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
            {"version", "2.1.0"},
            {"runs", Json::array({run})}};
}

Json read_document(const fs::path& file, const fs::path& root) {
    if (std::error_code error; !fs::is_regular_file(file, error) || fs::is_empty(file, error))
        return empty_document(root);
    return Json::parse(std::ifstream(file, std::ios::binary));
}

[[noreturn]] void refuse_foreign_file() {
    throw std::runtime_error("it holds something other than latecu's findings");
}

void merge(Json& run, const Log& log, const fs::path& root) {
    if (run.at("tool").at("driver").at("name") != tool_name)
        refuse_foreign_file();
    Json& results = run.at("results");
    std::unordered_map<std::string, std::size_t> indexes;
    for (std::size_t index = 0; index < results.size(); ++index)
        indexes.emplace(results.at(index).at("partialFingerprints").at(fingerprint_name).get<std::string>(), index);

    Results maker(root);
    for (const Entry& entry : log.entries()) {
        if (entry.is_suppressed)
            continue;
        if (const auto found = indexes.find(std::to_string(fingerprint_of(entry))); found != indexes.end()) {
            Json& count = results.at(found->second).at("occurrenceCount");
            count = count.get<std::uint64_t>() + entry.count;
        } else {
            results.push_back(maker.result_of(entry));
        }
    }
}

} // namespace

void add_to_sarif(const fs::path& file, const Log& log, const fs::path& working_folder) try {
    const fs::path root = checkout_of(working_folder);
    Json document = read_document(file, root);
    merge(document.at("runs").at(0), log, root);
    const std::string text = document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
    std::ofstream out(file, std::ios::binary);
    if (!(out << text << std::flush))
        throw std::runtime_error(std::generic_category().message(errno));
} catch (const Json::exception&) {
    refuse_foreign_file();
}

} // namespace latecu::findings
