// Staging's threads in the life of a process: its limits, signals, fork and exit.
#include "tests/api/copy/staging.hpp"

#include <latecu/sim.hpp>

#include <dirent.h>
#include <dlfcn.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>

namespace {

/// The /proc folders of the workers of every copy of latecu in the process.
std::vector<std::string> workers() {
    std::vector<std::string> found;
    DIR* const threads = opendir("/proc/self/task");
    while (const dirent* const entry = readdir(threads)) {
        const std::string folder = std::string("/proc/self/task/") + entry->d_name;
        if (FILE* const file = std::fopen((folder + "/comm").c_str(), "r")) {
            std::array<char, 16> name{};
            if (std::fgets(name.data(), name.size(), file) != nullptr && name.data() == std::string("latecu-copy\n"))
                found.push_back(folder);
            std::fclose(file);
        }
    }
    closedir(threads);
    return found;
}

/// A thread names itself a moment after it starts, and leaves /proc a moment after it is joined.
bool worker_count_becomes(std::size_t count) {
    for (int look = 0; look < 10'000 && workers().size() != count; ++look)
        usleep(1000);
    return workers().size() == count;
}

/// The CPU allowance on a machine with these files.
std::size_t allowance_with(const std::map<std::string, std::string>& files) {
    const test::TempDir root;
    for (const auto& [path, content] : files)
        root.write(path, content);
    return detail::host::cpu_allowance(root.path());
}

const test::Environment no_leak_check{{"LSAN_OPTIONS", "detect_leaks=0"}};

} // namespace

TEST_CASE("the CPU allowance is the least quota of any control group above the process" * test::two_processors) {
    const std::size_t unlimited = allowance_with({});
    const std::pair version_2{"proc/self/cgroup", "0::/pod/job\n"};
    CHECK(allowance_with({version_2, {"sys/fs/cgroup/pod/job/cpu.max", "max 100000\n"}}) == unlimited);
    CHECK(allowance_with({version_2, {"sys/fs/cgroup/pod/job/cpu.max", "250000 100000\n"}}) == 2);
    CHECK(allowance_with({version_2, {"sys/fs/cgroup/pod/job/cpu.max", "5000 100000\n"}}) == 1);
    CHECK(allowance_with({version_2, {"sys/fs/cgroup/pod/job/cpu.max", "100000 0\n"}}) == unlimited);
    CHECK(allowance_with({version_2, {"sys/fs/cgroup/cpu.max", "100000 100000\n"}}) == 1);
    CHECK(allowance_with({version_2,
                          {"sys/fs/cgroup/pod/job/cpu.max", "800000 100000\n"},
                          {"sys/fs/cgroup/pod/cpu.max", "150000 100000\n"}}) == 1);

    const auto version_1 = [](const std::string& group, const char* quota) {
        return allowance_with({{"proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/job\n0::/\n"},
                               {"sys/fs/cgroup/cpu/" + group + "/cpu.cfs_quota_us", quota},
                               {"sys/fs/cgroup/cpu/" + group + "/cpu.cfs_period_us", "100000\n"}});
    };
    CHECK(version_1("job", "100000\n") == 1);
    CHECK(version_1("job", "-1\n") == unlimited);
    CHECK(version_1("other", "100000\n") == unlimited);
}

STAGING_TEST("a process that is confined to one processor starts no worker") {
    cpu_set_t before;
    REQUIRE(sched_getaffinity(0, sizeof before, &before) == 0);
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    configure_staging({});
    test::warm_up(scratch);
    CHECK(staging_usage() == StagingUsage{});
    CHECK(worker_count_becomes(0));
    sched_setaffinity(0, sizeof before, &before);
}

STAGING_TEST("LATECU_STAGING switches staging off, as people type it, and an unknown word changes nothing") {
    if (!test::isolated())
        return;
    const auto stages_with = [&](const char* value) {
        setenv("LATECU_STAGING", value, 1);
        configure_staging({.enabled = true});
        test::warm_up(scratch);
        return staging_usage() != StagingUsage{};
    };
    for (const char* off : {"0", "off", " OFF\r\n", "False"})
        CHECK_FALSE(stages_with(off));
    for (const char* on : {"1", "on", "", "sideways"})
        CHECK(stages_with(on));
}

STAGING_TEST("workers take none of the program's signals") {
    REQUIRE(worker_count_becomes(staging_usage().worker_threads));
    const std::string status = test::read_file(workers().at(0) + "/status");
    const auto blocked = std::stoull(status.substr(status.find("SigBlk:") + std::strlen("SigBlk:")), nullptr, 16);
    const auto is_blocked = [&](int signal) { return (blocked >> (signal - 1) & 1) != 0; };
    CHECK(is_blocked(SIGINT));
    CHECK(is_blocked(SIGTERM));
    CHECK_FALSE(is_blocked(SIGSEGV));
}

STAGING_TEST("a child forked during staged copies gets errors and exits, and the parent goes on") {
    const test::Bytes source = test::noise(scratch.size());
    const Device device = gpu.device();
    std::atomic<bool> stop = false;
    auto copier = std::async(std::launch::async, [&] {
        while (!stop)
            stream.copy(source, scratch);
    });
    for (int turn = 0; turn < 4; ++turn) {
        const pid_t child = fork();
        if (child == 0) {
            configure_staging({});
            release_primary_context(device);
            const bool refused = test::error_of([&] { copy(source, scratch); }).find("fork") != std::string::npos;
            _exit(refused && staging_usage() == StagingUsage{} ? 0 : 1);
        }
        int status = -1;
        CHECK(waitpid(child, &status, 0) == child);
        CHECK(status == 0);
    }
    stop = true;
    copier.get();
    CHECK((test::download_unstaged(scratch) == source));
}

TEST_CASE("a process with workers exits in silence, and so does its forked child" * test::staging) {
    // In the child, the leak checker would complain of the parent's threads.
    if (!test::isolated(no_leak_check))
        return;
    const DeviceBuffer<std::uint8_t> scratch(Stream(Context()), 4 * test::mebibyte);
    test::warm_up(scratch);
    CHECK(staging_usage().worker_threads != 0);

    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0)
        std::exit(0);
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child);
    CHECK(status == 0);
}

TEST_CASE("a child that is forked while the workers' end is postponed exits in silence" * test::staging) {
    if (!test::isolated(no_leak_check))
        return;
    const Stream stream{Context()};
    static const Event dies_at_exit(stream.context());
    const DeviceBuffer<std::uint8_t> scratch(stream, 4 * test::mebibyte);
    test::warm_up(scratch);
    stream.enqueue([] { configure_staging({}); });
    while (!stream.query())
        std::this_thread::yield();

    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
        alarm(10);
        std::exit(0);
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child);
    CHECK(status == 0);
}

#ifdef PLUGIN_NAME
TEST_CASE("a plugin takes its workers, pinned memory and pool with it" * test::staging) {
    // The plugin's report stays on the heap, as docs/building.md says.
    if (!test::isolated(no_leak_check))
        return;
    const std::string path = test::beside_program(PLUGIN_NAME);
    for (int turn = 0; turn < 2; ++turn) {
        void* const plugin = dlopen(path.c_str(), RTLD_NOW);
        REQUIRE(plugin != nullptr);
        CHECK(reinterpret_cast<std::size_t (*)()>(dlsym(plugin, "stage_some_copies"))() != 0);
        dlclose(plugin);
        CHECK(dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD) == nullptr);
        CHECK(worker_count_becomes(0));
        if (sim::active())
            CHECK(sim::leaks().empty());
    }
}
#endif
