#include "runners.hpp"

#include <algorithm>
#include <atomic>
#include <barrier>
#include <thread>

namespace bench {
namespace {

/// Its threads wait between runs, and take parts as they come free, like those of a parallel `for`.
class LoopJob final : public Job {
public:
    LoopJob(const Workload& workload, int threads)
        : workload_(workload), output_(workload.output_bytes),
          part_(threads == 1 ? workload.items : std::max(workload.items / (8 * threads), 1)), turn_(threads) {
        for (int i = 1; i < threads; ++i)
            helpers_.emplace_back([this] {
                for (turn_.arrive_and_wait(); !is_over_; turn_.arrive_and_wait())
                    take_parts();
            });
    }
    ~LoopJob() override {
        is_over_ = true;
        turn_.arrive_and_wait();
        for (std::thread& helper : helpers_)
            helper.join();
    }

    void clear_output() override { std::ranges::fill(output_, std::byte{}); }
    void run() override {
        next_ = 0;
        turn_.arrive_and_wait();
        take_parts();
    }
    Bytes output() override { return output_; }

private:
    void take_parts() {
        for (int first = 0; (first = next_.fetch_add(part_)) < workload_.items;)
            workload_.loop({first, std::min(first + part_, workload_.items)}, output_.data());
        turn_.arrive_and_wait();
    }

    const Workload& workload_;
    Bytes output_;
    const int part_;
    std::atomic<int> next_ = 0;
    bool is_over_ = false;
    std::barrier<> turn_;
    std::vector<std::thread> helpers_;
};

} // namespace

Runner loop_runner(int threads) {
    return [threads](const Workload& workload) { return std::make_unique<LoopJob>(workload, threads); };
}

} // namespace bench
