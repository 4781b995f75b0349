#include "speculation.hpp"

#include "checks/undo_log.hpp"
#include "support/host/worker_pool.hpp"
#include "worker.hpp"

#include <deque>

namespace latecu::ptx {
namespace {

using Use = AllocationFootprint::Use;

bool is_read(Use use) {
    return use == Use::read || use == Use::atomic_read;
}

bool interfere(const AllocationFootprint& a, const AllocationFootprint& b) {
    for (const Use own : AllocationFootprint::uses)
        for (const Use other : AllocationFootprint::uses)
            if (!(is_read(own) && is_read(other)) && a.bytes[own].first_common(b.bytes[other]))
                return true;
    return false;
}

bool interfere(const Footprint& a, const Footprint& b) {
    return std::ranges::any_of(a.allocations, [&](const AllocationFootprint& own) {
        const auto same = std::ranges::lower_bound(b.allocations, own.address, {}, &AllocationFootprint::address);
        return same != b.allocations.end() && same->address == own.address && interfere(own, *same);
    });
}

/// One host thread's part.
struct Share {
    Share(Grid& origin, UndoLog& log) : grid(&origin), writer(log), checker(grid, true) {
        grid.observers.insert(grid.observers.begin(), &writer);
    }

    Grid grid;
    UndoLog::Writer writer;
    Checker checker;
    Footprint footprint;
};

class Speculation final : detail::WorkerPool::Tasks {
public:
    Speculation(Grid& grid, Checker& checker) : grid_(grid), checker_(checker), blocks_(grid.unclaimed_blocks()) {
        while (shares_.size() < std::min<u64>(grid.launch().checking_threads, blocks_)) {
            Share& share = shares_.emplace_back(grid, log_);
            share.grid.between_blocks = [this, &share] {
                if (!share.checker.findings().empty())
                    abandon();
            };
        }
    }

    /// Runs all the blocks that are left, or else leaves everything as it was.
    void run_or_undo() {
        run_shares();
        if (is_abandoned_ || grid_.has_unclaimed_blocks() || !are_shares_independent()) {
            for (const Share& share : shares_)
                log_.undo(share.checker.footprint());
            grid_.unclaim_blocks(blocks_);
            return;
        }
        for (Share& share : shares_)
            checker_.add_footprint(std::move(share.footprint));
    }

private:
    void run_shares() {
        const std::size_t helpers = shares_.size() - 1;
        detail::WorkerPool pool("latecu-check", helpers, shares_.size());
        pool.start_workers();
        detail::WorkerPool::Job job(pool, *this, helpers);
        job.submit(helpers);
        run(helpers, detail::WorkerPool::not_a_worker);
        job.cancel_unstarted(); // No block is left for them.
    }

    // Whatever went wrong will do so again on one thread, and is reported then.
    void run(std::size_t task, std::size_t /*worker*/) noexcept override {
        Share& share = shares_[task];
        try {
            share.grid.admit_worker();
            std::make_unique<Worker>()->work(share.grid);
            share.footprint = share.checker.footprint();
        } catch (...) {
            abandon();
        }
    }

    void abandon() noexcept {
        is_abandoned_ = true;
        for (Share& share : shares_)
            share.grid.stop(nullptr);
    }

    bool are_shares_independent() const {
        Footprint before = checker_.footprint();
        for (const Share& share : shares_) {
            if (interfere(share.footprint, before))
                return false;
            before.merge(share.footprint);
        }
        return true;
    }

    Grid& grid_;
    Checker& checker_;
    const u64 blocks_;
    UndoLog log_;
    std::deque<Share> shares_;
    std::atomic<bool> is_abandoned_ = false;
};

} // namespace

bool may_speculate(const Grid& grid) {
    const Launch& launch = grid.launch();
    return launch.checking_threads > 1 && grid.unclaimed_blocks() > 2 && launch.observers.empty() &&
           !launch.is_cooperative && !grid.code.needs_block_order;
}

void speculate_after_head_start(Grid& grid, Checker& checker) {
    using Clock = std::chrono::steady_clock;
    // Reading the clock after every block would slow the smallest, so the gaps between readings grow.
    grid.between_blocks = [&grid, &checker, start = Clock::now() + grid.launch().head_start, blocks = u64{0},
                           next_reading = u64{1}]() mutable {
        if (++blocks != next_reading)
            return;
        if (Clock::now() < start)
            next_reading += 1 + blocks / 4;
        else if (checker.findings().empty() && grid.unclaimed_blocks() > 1)
            Speculation(grid, checker).run_or_undo();
    };
}

} // namespace latecu::ptx
