// The worker pool, with more workers than a small machine would give it.
#include "emulator/cpu/parallel.hpp"
#include "tests/emulator/cpu/fixture.hpp"
#include "tests/harness/test.hpp"

#include <future>
#include <random>

using latecu::emulator::ParallelExecutor;
using latecu::ptx::Workspace;

TEST_CASE("every worker joins a job that lasts, from asleep too, and none joins that is not wanted") {
    ParallelExecutor threads(16);
    for (const unsigned parts : {16U, 3U, 100U, 1U, 16U}) {
        const unsigned wanted = std::min(parts, 16U);
        std::atomic<unsigned> came = 0;
        threads.run(parts, [&](Workspace&) {
            ++came;
            test::eventually([&] { return came >= wanted; });
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
        });
        CHECK(came == wanted);
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
}

TEST_CASE("jobs from many threads each have every part done once, before they return") {
    ParallelExecutor threads(8);
    std::vector<std::future<bool>> results;
    for (unsigned seed = 0; seed < 6; ++seed)
        results.push_back(std::async(std::launch::async, [&threads, seed] {
            std::mt19937 random(seed);
            for (int job = 0; job < 150; ++job) {
                std::vector<int> done(1 + random() % 40);
                const std::chrono::microseconds pause(random() % 3 * 10);
                std::atomic<std::size_t> next = 0;
                threads.run(done.size(), [&](Workspace&) {
                    for (std::size_t part = next++; part < done.size(); part = next++) {
                        std::this_thread::sleep_for(pause);
                        ++done[part];
                    }
                });
                if (done != std::vector(done.size(), 1))
                    return false;
            }
            return true;
        }));
    for (auto& is_right : results)
        CHECK(is_right.get());
}

TEST_CASE("a job that began while other jobs had every processor gets the workers when they end") {
    ParallelExecutor threads(4);
    std::atomic<unsigned> blocked = 0, came = 0;
    std::atomic<bool> may_end = false;
    const auto block = [&](Workspace&) {
        ++blocked;
        test::eventually([&] { return may_end.load(); });
    };
    auto first = std::async(std::launch::async, [&] { threads.run(4, block); });
    REQUIRE(test::eventually([&] { return blocked == 4; }));
    threads.run(4, [&](Workspace&) {
        ++came;
        may_end = true;
        test::eventually([&] { return came == 4; });
    });
    CHECK(came == 4);
}
