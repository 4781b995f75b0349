// The check for uses of global or shared memory that was never written.
//
// Correct code reads unwritten memory all the time: padding, the rest of a partial tile, what a compiler loads ahead of
// a test. So a read only marks its value as uninitialised. The check reports it when that value steers a branch, serves
// as an address or is stored to global memory.
#include "../machine/block.hpp"
#include "../machine/jumps.hpp"
#include "checks.hpp"
#include "per_block.hpp"
#include "uninitialized_shadow.hpp"

#include <cstring>

namespace latecu::ptx {
namespace {

/// A byte of shared memory. An `uninitialized` one has been written, but with an uninitialised value.
enum class Byte : u8 { written, unwritten, uninitialized };

struct BlockState {
    std::vector<Byte> shared;
    std::vector<Origin> shared_origins; ///< Of the bytes that are uninitialised. Empty until one is.
    std::vector<UninitializedShadow> gangs;
};

/// Calls `visit(offset, size)` for each range of bytes that neighbouring lanes cover together.
template <class Visit>
void for_each_range(const Access& access, const Visit& visit) {
    for (const unsigned lane : Bits{access.threads.lanes & ~access.following & ~access.repeating}) {
        const auto more = static_cast<unsigned>(std::countr_one((access.following | access.repeating) >> lane >> 1));
        visit(access.offsets[lane], access.offsets[lane + more] + access.size - access.offsets[lane]);
    }
}

bool is_any_uninitialized(const Byte* bytes, std::size_t size) {
    static constexpr Byte initialized[warp_size * 32]{};
    return std::memcmp(bytes, initialized, size) != 0;
}

class UnwrittenCheck final : public Observer, public Tracer {
public:
    explicit UnwrittenCheck(const Grid& grid) : grid_(grid) {}

    void block_starts(BlockId id) override {
        BlockState& block = blocks_.start(id);
        block.shared.assign(round_up(grid_.shared_bytes(), sizeof(u32)), Byte::unwritten);
        std::fill_n(block.shared.begin(), reserved_shared_bytes - grid_.code.shared_start, Byte::written);
        block.gangs.resize((grid_.threads_in_block + grid_.gang_lanes - 1) / grid_.gang_lanes);
        for (UninitializedShadow& shadow : block.gangs)
            shadow.clear();
    }
    void block_ends(BlockId id) override {
        throw_if_deferred();
        blocks_.end(id);
    }
    void barrier_completed(BlockId /*id*/, unsigned /*barrier*/, std::span<const u32> /*arrived*/,
                           std::span<const u32> /*waited*/) override {
        throw_if_deferred();
    }

    void run(Gang& gang, const Op* op) override {
        gang_ = &gang;
        shadow_ = &blocks_[gang.block->id].gangs[gang.first_thread / grid_.gang_lanes];
        do {
            op_ = op;
            const Mask lanes = gang.active;
            gang.is_local_traced = !shadow_->is_clean();
            if (gang.is_local_traced) {
                if (is<branch>(*op) || is<jump_by_table>(*op))
                    report_use(shadow_->origin_in_any_lane(gang, op->source()), "steers a branch");
                shadow_->before(gang, *op);
            }
            op = op->run[gang.variant](gang, *op);
            if (!shadow_->is_clean())
                shadow_->after(*op_, lanes);
        } while (op);
    }

    void accessed_local(const Access& access) override {
        if (form().opcode == Opcode::ld || form().opcode == Opcode::st)
            for (const unsigned lane : Bits{access.threads.lanes})
                shadow_->move_local(*op_, in_gang(access, lane), access.offsets[lane], access.size);
    }

    void accessed(const Access& access) override {
        owner_ = &blocks_[access.owner];
        if (!shadow_->is_clean() && op_->sources != 0)
            for (const unsigned lane : Bits{access.threads.lanes})
                report_use(shadow_->origin_in(op_->source(), in_gang(access, lane)), "is used in an address");
        if (access.kind != Access::Kind::write && !is_all_written(access))
            for (const unsigned lane : Bits{access.threads.lanes})
                read(access, lane);
        if (access.kind != Access::Kind::read)
            write(access);
    }

private:
    const Form& form() const { return *grid_.code.sites[op_->site]->form; }
    unsigned in_gang(const Access& access, unsigned lane) const {
        return access.threads.warp * warp_size + lane - gang_->first_thread;
    }

    std::size_t missing(const Access& access, u64 offset, std::size_t size) const {
        if (!access.is_shared)
            return access.allocation.written->missing(access.allocation.data + offset, size);
        const Byte* bytes = owner_->shared.data() + offset;
        return size - static_cast<std::size_t>(std::count(bytes, bytes + size, Byte::written));
    }

    bool is_all_written(const Access& access) const {
        if (!access.is_shared && !access.allocation.written)
            return true;
        std::size_t found = 0;
        for_each_range(access, [&](u64 offset, std::size_t size) {
            found |=
                access.is_shared ? is_any_uninitialized(&owner_->shared[offset], size) : missing(access, offset, size);
        });
        return found == 0;
    }

    // The origin of some bytes of a lane's access, unless one of them is initialised.
    std::optional<Origin> origin_of(const Access& access, unsigned lane, unsigned start, unsigned size) const {
        const u64 offset = access.offsets[lane] + start;
        if (missing(access, offset, size) != size)
            return {};
        if (access.is_shared && owner_->shared[offset] == Byte::uninitialized)
            return owner_->shared_origins[offset];
        return Origin{access.allocation.address + offset,
                      access.site,
                      static_cast<u16>(access.threads.warp * warp_size + lane),
                      static_cast<u8>(size),
                      access.is_shared,
                      access.kind == Access::Kind::read && may_be_padding(access, offset, size)};
    }

    // Padding follows a field within 16 aligned bytes, and is loaded with it, next to it, or by a loop over bytes.
    bool may_be_padding(const Access& access, u64 offset, unsigned size) const {
        const u64 before = offset % 16;
        if (missing(access, offset - before, before) == before)
            return false;
        if (size == 1 || size < access.size || form().opcode == Opcode::cp)
            return true;
        const std::vector<const Instruction*>& sites = grid_.code.sites;
        const Operand& own = sites[access.site]->operands[1];
        const auto loads_field = [&](const Instruction* other) {
            return other->form->opcode == Opcode::ld && other->operands[1].kind == own.kind &&
                   other->operands[1].index == own.index && own.value - other->operands[1].value - 1 < before;
        };
        constexpr std::size_t reach = 64;
        const std::size_t site = access.site;
        // Unoptimised code loads the halves of a word in turn, by different registers.
        return (own.value == size && sites[site - 1]->form == &form()) ||
               std::any_of(sites.data() + site - std::min(site, reach),
                           sites.data() + std::min(site + reach, sites.size()), loads_field);
    }

    void read(const Access& access, unsigned lane) {
        const Opcode opcode = form().opcode;
        const unsigned own = in_gang(access, lane);
        if (opcode == Opcode::ld || opcode == Opcode::ldu) {
            const unsigned size = access.size / op_->results;
            for (unsigned i = 0; i < op_->results; ++i)
                if (const auto origin = origin_of(access, lane, i * size, size))
                    shadow_->add(op_->result(i), own, *origin);
        } else if (opcode == Opcode::cp && access.kind == Access::Kind::read) {
            if (const auto origin = origin_of(access, lane, 0, access.size); origin && is_whole_copy(access))
                forwarded_.emplace_back(own, *origin);
        } else if (opcode == Opcode::atom || opcode == Opcode::red) {
            update(access, lane);
        }
    }
    // A bulk copy is reported as pairs of a read and a write. Any other may fill part of its write with zeros.
    bool is_whole_copy(const Access& read) const {
        return form().has(Modifier::bulk) || read.size == grid_.code.sites[op_->site]->operands[2].value;
    }

    // An exchange writes the whole word, and a mask is built by setting or clearing each of its bits.
    void update(const Access& access, unsigned lane) {
        const auto origin = origin_of(access, lane, 0, access.size);
        if (!origin || form().has(Modifier::exch) || form().has(Modifier::and_) || form().has(Modifier::or_))
            return;
        if (!access.is_shared)
            report_use(&*origin, "is updated atomically");
        if (op_->results != 0)
            shadow_->add(op_->result(), in_gang(access, lane), *origin);
        forwarded_.emplace_back(in_gang(access, lane), *origin);
    }

    void write(const Access& access) {
        for_each_range(access, [&](u64 offset, std::size_t size) {
            if (access.is_shared)
                std::fill_n(&owner_->shared[offset], size, Byte::written);
            else if (access.allocation.written)
                access.allocation.written->mark(access.allocation.data + offset, size);
        });

        std::erase_if(forwarded_, [&](const std::pair<unsigned, Origin>& each) {
            const unsigned lane = each.first - in_gang(access, 0);
            if (lane < warp_size && access.threads.lanes >> lane & 1)
                store(access, lane, 0, access.size, each.second);
            return lane < warp_size && access.threads.lanes >> lane & 1;
        });
        const Opcode opcode = form().opcode;
        if (shadow_->is_clean() || (opcode != Opcode::st && opcode != Opcode::atom && opcode != Opcode::red))
            return;
        const unsigned count = op_->sources - 1U, step = opcode == Opcode::st ? access.size / count : 0;
        for (const unsigned lane : Bits{access.stored})
            for (unsigned i = 0; i < count; ++i)
                if (const Origin* origin = shadow_->origin_in(op_->source(1 + i), in_gang(access, lane)))
                    store(access, lane, i * step, step == 0 ? access.size : step, *origin);
    }

    void store(const Access& access, unsigned lane, unsigned start, unsigned size, const Origin& origin) {
        if (!access.is_shared) {
            if (origin.may_be_padding || deferred_finding_)
                return;
            deferred_finding_ = finding_about(origin, "is stored to global memory");
            // If the write is still to come, a barrier is missing, and the race check will say so.
            if (!origin.is_shared || !grid_.launch().checks.races)
                throw_if_deferred();
            return;
        }
        owner_->shared_origins.resize(owner_->shared.size());
        std::fill_n(&owner_->shared[access.offsets[lane] + start], size, Byte::uninitialized);
        std::fill_n(&owner_->shared_origins[access.offsets[lane] + start], size, origin);
    }

    void report_use(const Origin* origin, const char* use) const {
        if (origin)
            throw Fault(finding_about(*origin, use));
    }
    void throw_if_deferred() const {
        if (deferred_finding_)
            throw Fault(*deferred_finding_);
    }

    // The finding points at the read, and its text names the use.
    Finding finding_about(const Origin& origin, const char* use) const {
        Finding finding = grid_.finding(Finding::Kind::unwritten,
                                        describe(Access::Kind::read, origin.size) + ", whose value " + use + " at " +
                                            grid_.place(op_->site).text() + ", finds memory that was never written",
                                        origin.site, gang_->block->id, origin.thread);
        if (origin.is_shared) {
            finding.target = grid_.target_in_shared(static_cast<s64>(origin.address));
        } else {
            const Allocation allocation = grid_.host().find(origin.address);
            finding.target = {grid_.host().describe(origin.address), allocation.size,
                              static_cast<s64>(origin.address - allocation.address)};
        }
        return finding;
    }

    const Grid& grid_;
    PerBlock<BlockState> blocks_;
    std::optional<Finding> deferred_finding_;

    // What is running.
    Gang* gang_ = nullptr;
    BlockState* owner_ = nullptr; ///< The block whose shared memory is being accessed.
    UninitializedShadow* shadow_ = nullptr;
    const Op* op_ = nullptr;
    std::vector<std::pair<unsigned, Origin>>
        forwarded_; ///< Uninitialised values that the op has read and will write, by lane.
};

} // namespace

void add_unwritten_check(Grid& grid, Observers& observers) {
    auto check = std::make_unique<UnwrittenCheck>(grid);
    grid.tracer = check.get();
    observers.push_back(std::move(check));
}

} // namespace latecu::ptx
