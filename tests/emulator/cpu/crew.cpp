// The crew, with more helpers than a small machine would give it.
#include "emulator/cpu/crew.hpp"
#include "tests/emulator/cpu/fixture.hpp"
#include "tests/harness/test.hpp"

#include <future>
#include <random>

using latecu::emulator::Crew;
using latecu::ptx::Workspace;

TEST_CASE("every helper joins a job that lasts, from asleep too, and none joins that is not wanted") {
    Crew crew(15);
    Workspace own;
    for (const unsigned parts : {16U, 3U, 100U, 1U, 16U}) {
        const unsigned wanted = std::min(parts, 16U);
        std::atomic<unsigned> came = 0;
        crew.share(parts, own, [&](Workspace&) {
            ++came;
            test::eventually([&] { return came >= wanted; });
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
        });
        CHECK(came == wanted);
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
}

TEST_CASE("jobs from many threads each have every part done once, before they return") {
    Crew crew(7);
    std::vector<std::future<bool>> results;
    for (unsigned seed = 0; seed < 6; ++seed)
        results.push_back(std::async(std::launch::async, [&crew, seed] {
            std::mt19937 random(seed);
            Workspace own;
            for (int job = 0; job < 150; ++job) {
                std::vector<int> done(1 + random() % 40);
                const std::chrono::microseconds pause(random() % 3 * 10);
                std::atomic<std::size_t> next = 0;
                crew.share(done.size(), own, [&](Workspace&) {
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
