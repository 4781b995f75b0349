// Records which bytes of global memory a launch reads and writes.
#pragma once

#include "../host/footprint.hpp"
#include "../machine/grid.hpp"
#include "races/speculative_loads.hpp"
#include "state/paged_bits.hpp"

#include <map>

namespace latecu::ptx {

class FootprintRecorder final : public Observer {
public:
    explicit FootprintRecorder(const DecodedKernel& kernel) : kernel_(kernel), speculative_(*kernel.module) {}

    /// What it has recorded so far.
    Footprint footprint() const;

    void accessed(const Access& access) override;
    void fenced(const WarpLanes& /*threads*/, Order /*order*/, Scope scope) override {
        synchronizes_ |= scope != Scope::block;
    }

private:
    struct Record {
        std::array<PagedBits, AllocationFootprint::uses.size()> bytes;
        std::map<Site, AllocationFootprint::Reach> reaches;
    };
    /// Where an instruction's last access was recorded.
    struct Recent {
        u64 address = 0;
        PagedBits* bytes = nullptr;
        AllocationFootprint::Reach* reach = nullptr;
    };

    AllocationFootprint::Use use_of(const Access& access);
    Recent look_up(const Access& access);

    const DecodedKernel& kernel_;
    SpeculativeLoads speculative_;
    std::map<u64, Record> records_; ///< By the allocation's address.
    std::array<Recent, 256> recent_;
    bool synchronizes_ = false;
};

} // namespace latecu::ptx
