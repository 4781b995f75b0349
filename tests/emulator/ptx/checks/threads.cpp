// A checked launch on several host threads gives what it gives on one.
#include "watched.hpp"

#include <thread>

namespace {

using namespace test;
using std::string;

constexpr unsigned blocks = 96, threads = 8;

/// Notes which host threads look up memory, as each does at first.
struct Observed : Watched {
    using Watched::Watched;

    ptx::Allocation find(std::uint64_t address) override {
        const std::lock_guard lock(mutex);
        users.insert(std::this_thread::get_id());
        return Watched::find(address);
    }

    std::set<std::thread::id> users;
};

// `out` starts unwritten, and %r0 is the block. Each thread first works for long enough to let others join in.
string outcome(const string& body, unsigned host_threads, std::size_t* users = nullptr) {
    Observed device(kernel("mov.u32 %r0, %ctaid.x; mov.u32 %r9, 0;"
                           "again: add.u32 %r9, %r9, 1; setp.lt.u32 %p9, %r9, %n; @%p9 bra again;" +
                           body));
    device.watched_size = sizeof(std::uint32_t) * blocks * threads;
    device.launch = {.grid = {blocks}, .block = {threads}, .checks = {.races = true, .unwritten = true}};
    device.launch.checking_threads = host_threads;
    device.launch.head_start = {};
    device.keeps_going = true;
    const std::uint64_t out = device.make(device.watched_size), in = device.make(Words(blocks * threads + 1, 1));
    string text;
    try {
        device.run("k", {out, in, 2000});
    } catch (const ptx::Fault& fault) {
        text = fault.what();
    }
    for (const ptx::Finding& finding : device.findings)
        text += finding.text() + " x" + std::to_string(finding.count) + '\n';
    for (const std::uint64_t address : {out, in})
        for (const std::uint32_t word : device.read(address))
            text += std::to_string(word) + ' ';
    if (users)
        *users = device.users.size();
    return text + std::to_string(device.written.size());
}

const string add_to_own = "mad.wide.u32 %d0, %i, 4, %in; ld.u32 %r8, [%d0]; add.u32 %r8, %r8, %i; st.u32 [%d0], %r8;";

} // namespace

TEST_CASE("results and findings do not depend on the number of threads") {
    const string late = "setp.gt.u32 %p0, %r0, 60;";
    const std::pair<string, const char*> cases[] = {
        {"st.u32 [%mine], %i;", ""},
        {"st.u32 [%mine], %i; red.max.u32 [%in+3072], %i;", ""},
        {"st.u32 [%mine], %i;" + late + "@%p0 ld.u32 %r1, [%mine+-1600];", "races with"},
        {"st.u32 [%mine], %i;" + late + "@%p0 st.u32 [%out], %i;", "races with"},
        {"st.u32 [%in+3072], 5;", ""},
        {late + "@!%p0 st.u32 [%mine], 0; red.add.u32 [%mine], 1;", "never written"},
        {late + "st.u32 [%mine], %i; @%p0 trap;", "trap"},
        {"atom.add.u32 %r1, [%in+3072], 1; st.u32 [%mine], %r1;", ""}};
    for (const auto& each : cases) {
        const string body = add_to_own + each.first, alone = outcome(body, 1);
        CHECK_CONTAINS(alone, each.second);
        CHECK(alone.starts_with("kernel") == (*each.second != '\0'));
        for (const unsigned host_threads : {2, 5})
            CHECK_MESSAGE(outcome(body, host_threads) == alone, body);
    }
}

TEST_CASE("independent blocks are checked on several threads") {
    std::size_t users = 0;
    for (int attempt = 0; attempt < 500 && users < 2; ++attempt) // A busy host may start the others too late.
        outcome(add_to_own, 4, &users);
    CHECK(users > 1);
}

TEST_CASE("a kernel with atomics stays on one thread, as undoing them would lose those of another launch") {
    std::size_t users = 0;
    for (int attempt = 0; attempt < 20 && users < 2; ++attempt)
        outcome("red.add.u32 [%in+3072], 1;", 4, &users);
    CHECK(users == 1);
}
