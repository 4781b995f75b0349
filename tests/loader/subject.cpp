// The process in which each loader test happens. Its arguments are steps, `name` or `name=argument`, and it prints what
// it sees as `key=value` lines. It is built without exceptions, as a user's program may be.
#include "tests/loader/subject.hpp"

#include "loader/core/entries.hpp"
#include "loader/core/kernel_registry.hpp"
#include "loader/core/os.hpp"
#include "loader/core/table.hpp"
#include "loader/core/trial.hpp"
#include "loader/late/access.hpp"
#include "loader/search/messages.hpp"
#include "support/environment/variable.hpp"

#include <latecu/late_library.hpp>
#include <latecu/latecu.h>
#include <latecu/probe.hpp>
#include <latecu/requirements.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <future>
#include <list>
#include <thread>

using namespace latecu;

void say(const char* key, std::string_view value) {
    std::printf("%s=%.*s\n", key, static_cast<int>(value.size()), value.data());
    std::fflush(stdout);
}

namespace {

void say_number(const char* key, long long value) {
    say(key, std::to_string(value));
}

void say_candidates(std::span<const Candidate> candidates) {
    for (const Candidate& candidate : candidates)
        say("candidate", std::string(name(candidate.outcome)) + '|' + name(candidate.origin) + '|' +
                             detail::printable_string(candidate.path).c_str() + '|' + candidate.detail);
}

void say_report() {
    const Report& report = probe();
    say("status", name(report.status()));
    say("gpu status", name(report.gpu_status()));
    say_number("cpu", report.is_cpu());
    say("summary", report.summary());
    say("advice", report.advice());
    say("path", detail::printable_string(report.driver_path()).view());
    say("release", report.driver_release());
    say("module", report.kernel_module_release());
    say_number("code", report.code());
    say_number("version", report.cuda_version());
    say_number("devices", static_cast<long long>(report.devices().size()));
    say_number("report", reinterpret_cast<std::intptr_t>(&report));
    say_candidates(report.candidates());
    for (const IgnoredVariable& variable : report.ignored_variables())
        say("ignored", variable.name + '=' + variable.value);
}

void say_table() {
    const Driver& cuda = driver();
    std::array<detail::AnyFunction, sys::entry_count> entries{};
    std::memcpy(entries.data(), static_cast<const sys::Table*>(&cuda), sizeof entries);
    say_number("null entries", std::count(entries.begin(), entries.end(), nullptr));
    for (std::size_t index = 0; index < sys::entry_count; ++index)
        if (cuda.has(detail::entry_name(index)))
            say("has", detail::entry_name(index));
    say_number("has Init", cuda.has(&Driver::Init));
    say_number("has CtxCreate_v4", cuda.has(&Driver::CtxCreate_v4));
    say_number("has nonsense", cuda.has("cuIni") || cuda.has("Init") || cuda.has(""));

    int version = -1;
    say_number("DriverGetVersion", cuda.DriverGetVersion(&version));
    say_number("version", version);
    say_number("MemFree_v2", cuda.MemFree_v2(0));
    say_number("cuMemFree", reinterpret_cast<int (*)(unsigned)>(detail::resolve("cuMemFree"))(0));
    const char* text = "";
    say_number("GetErrorName", cuda.GetErrorName(sys::error_no_device, &text));
    say("error name", text);
    cuda.GetErrorString(sys::error_no_device, &text);
    say("error string", text);
    say_number("unknown error", cuda.GetErrorString(static_cast<sys::Result>(12345), &text));
    void* old_address = &version;
    void* address = &version;
    cuda.GetProcAddress("cuInit", &old_address, 11040, 0);
    say_number("GetProcAddress", cuda.GetProcAddress_v2("cuInit", &address, 12000, 0, nullptr));
    say_number("addresses nulled", !address && !old_address);
}

void race() {
    constexpr int count = 64;
    std::atomic<int> waiting = count;
    std::array<const Report*, count> reports{};
    std::array<std::thread, count> threads;
    for (int index = 0; index < count; ++index)
        threads[index] = std::thread([&, index] {
            for (--waiting; waiting > 0;)
                std::this_thread::yield();
            // Half come in through the table, and use it at once.
            int version = 0;
            if (index % 2 == 0 || (driver().DriverGetVersion(&version) == sys::success && version != 0))
                reports[index] = &probe();
        });
    for (std::thread& thread : threads)
        thread.join();
    say_number("agreed", std::count(reports.begin(), reports.end(), &probe()));
}

void watch_init(sys::Table& table) noexcept {
    static constinit decltype(table.Init) wrapped = nullptr;
    wrapped = std::exchange(table.Init, [](unsigned flags) {
        say("event", "watcher init");
        return wrapped(flags);
    });
}

LateLibraryOptions late_options() {
    return {.title = "Widget",
            .file_names = {"libwidget.so.2", "libwidget.so.1", "widget64.dll"},
            .required = {"cuDriverGetVersion"},
            .variable = "WIDGET_LIBRARY",
            .companions = {"libnvidia-ptxjitcompiler.so.1"}};
}

void say_late_library(const LateLibrary& library) {
    say("status", library ? "loaded" : "missing");
    say("summary", library.summary());
    say("advice", library.advice());
    say("path", library.path());
    say_candidates(library.candidates());
    int version = 0;
    if (int (*get_version)(int*) = nullptr; library.bind(get_version, "cuDriverGetVersion"))
        get_version(&version);
    say_number("version", version);
    say_number("found nonsense", library.find<void()>("nonsense") != nullptr);
}

std::string refuse_old(const LateLibrary& candidate) {
    int version = 0;
    candidate.find<int(int*)>("cuDriverGetVersion")(&version);
    return version < 12000 ? "it is older than 12" : "";
}

/// Searches on 16 threads, with time for each to meet what another has loaded on trial.
void search_together(LateLibraryOptions options) {
    options.check = [](const LateLibrary& candidate) {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        return refuse_old(candidate);
    };
    std::array<std::thread, 16> threads;
    for (std::thread& thread : threads)
        thread = std::thread([&] {
            const LateLibrary library(options);
            say("event", library ? library.find<const char*()>("ask_helper")() + std::string(" helps") : "missing");
        });
    for (std::thread& thread : threads)
        thread.join();
}

/// Searches without a check, while another thread's search is in the middle of a check that then rejects its file.
/// That check ends with this search, or after `patience`.
void search_during_check(const LateLibraryOptions& options, std::chrono::milliseconds patience) {
    static std::promise<void> checking, searched;
    static std::chrono::milliseconds longest;
    longest = patience;
    std::thread other([slow = options]() mutable {
        slow.path = detail::EnvironmentVariable("SUBJECT_REJECTS").text();
        slow.check = [](const LateLibrary&) -> std::string {
            checking.set_value();
            searched.get_future().wait_for(longest);
            return "it took a long look";
        };
        const LateLibrary rejected(slow);
    });
    checking.get_future().wait();
    const LateLibrary library(options);
    searched.set_value();
    other.join();
    say_late_library(library);
    if (const auto ask_helper = library.find<const char*()>("ask_helper"))
        say("helper", ask_helper());
}

bool late_step(std::string_view name, const std::string& argument) {
    LateLibraryOptions options = late_options();
    if (name == "late-path")
        options.path = argument;
    else if (name == "late-folder")
        options.folders = {argument};
    else if (name == "late-check")
        options.check = refuse_old;
    else if (name == "late-together")
        search_together(options);
    else if (name == "late-during-check")
        return search_during_check(options, std::chrono::milliseconds(std::stoi(argument))), true;
    else if (name == "late-impatient")
        return detail::Trial::patience_seconds = 0, true;
    else if (name == "late-environment-first")
        options.environment_first = true;
    else if (name != "late")
        return false;
    say_late_library(LateLibrary(options));
    return true;
}

bool described_step(std::string_view name) {
    using detail::LibraryDescription;
    static constexpr const char* helper_names[] = {"libnvJitLink.so.13"};
    static constexpr LibraryDescription helper{
        .variable = "HELPER_LIBRARY", .wheel = "nvjitlink", .file_names = helper_names};
    static constexpr const LibraryDescription* dependencies[] = {&helper};
    static constexpr const char* names[] = {"libwidget.so.1", "widget64.dll"};
    static constexpr LibraryDescription of_toolkit{.title = "Widget",
                                                   .variable = "WIDGET_LIBRARY",
                                                   .wheel = "widget",
                                                   .file_names = names,
                                                   .dependencies = dependencies};
    static constexpr LibraryDescription of_driver{
        .title = "Widget", .file_names = names, .order = detail::SearchOrder::beside_driver};
    if (name != "described" && name != "with-driver")
        return false;
    say_late_library(detail::LateLibraryAccess::from_result(
        name == "described" ? find_library(of_toolkit, {.cuda_major = 13}) : find_library(of_driver)));
    return true;
}

/// What the program needs of a GPU. "unload-kernels" takes away the oldest image, as unloading its plugin would.
bool needs_step(std::string_view name, const std::string& argument) {
    static std::list<std::pair<std::string, latecu_kernel_image>> images;
    if (name == "kernels") {
        auto& [bytes, image] = images.emplace_back(argument, latecu_kernel_image{});
        image = {reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), nullptr};
        latecu_cpu_kernels.add(&image);
    } else if (name == "unload-kernels") {
        latecu_cpu_kernels.remove(&images.front().second);
        images.pop_front();
    } else if (name == "require") {
        say_number("configured", configure_driver({}, parse_requirements(argument).requirements));
    } else if (name == "require-image") {
        say_number("configured", configure_driver({}, {.image = Image(argument)}));
    } else {
        return false;
    }
    return true;
}

bool step(std::string_view name, const std::string& argument) {
    if (name == "probe")
        say_report();
    else if (name == "load")
        say("path", driver().path());
    else if (name == "candidates")
        say_candidates(driver_candidates());
    else if (name == "table")
        say_table();
    else if (name == "init")
        say_number("Init", driver().Init(0));
    else if (name == "compile")
        driver().ModuleLoadData(nullptr, nullptr);
    else if (name == "race")
        race();
    else if (name == "configure")
        say_number("configured", configure_driver({.path = argument}));
    else if (name == "disable")
        say_number("configured", configure_driver({.disable = true}));
    else if (name == "cpu")
        say_number("configured", configure_driver({.cpu = argument == "always" ? CpuUse::always : CpuUse::never}));
    else if (name == "cpu-in-c")
        say_number("configured", latecu_use_cpu(argument == "always" ? LATECU_CPU_ALWAYS : LATECU_CPU_NEVER));
    else if (name == "is-cpu")
        say_number("is cpu", latecu_is_cpu());
    else if (name == "announce")
        configure_driver({.on_open = [](const char* path) { say("event", path); }});
    else if (name == "watch")
        say_number("watching", detail::set_table_hook(watch_init));
    else if (name == "probe-at-exit")
        std::atexit(say_report);
    else if (name == "quit")
        std::_Exit(0);
    else
        return late_step(name, argument) || described_step(name) || needs_step(name, argument) ||
               platform_step(name, argument);
    return true;
}

/// Arguments come as %XX escapes, which pass through any platform's command line unharmed.
std::string unescape(std::string_view word) {
    std::string text;
    for (std::size_t at = 0; at < word.size(); ++at) {
        const bool escaped = word[at] == '%';
        text += escaped ? static_cast<char>(std::stoi(std::string(word.substr(at + 1, 2)), nullptr, 16)) : word[at];
        at += escaped ? 2 : 0;
    }
    return text;
}

/// Runs before `main`, and before any initialiser of the library's could, since this object comes first in the link.
[[maybe_unused]] const bool probed_early = std::getenv("SUBJECT_EARLY") && (say_report(), true);

} // namespace

int main(int argc, char** argv) {
    say("event", "main");
    for (const char* word : std::span(argv + 1, argc - 1)) {
        const std::string text = unescape(word);
        std::string_view argument = text;
        const std::string_view name = detail::take_until(argument, '=');
        if (name == "root") {
            detail::os::root = detail::String{argument}.release();
        } else if (!step(name, std::string(argument))) {
            std::fprintf(stderr, "the step %s failed\n", word);
            return 2;
        }
    }
    say("event", "end");
}
