// `barrier.cluster`, and `mapa` and `getctarank`, which work on the addresses of a cluster's shared memory.
#include "instructions.hpp"

namespace latecu::ptx {
namespace {

// The state is whether it waits. Either half may let other lanes go on, so the gang chooses afresh which to run.
const Op* use_cluster_barrier(Gang& gang, const Op& op) {
    Cluster& cluster = *gang.block->cluster;
    if (op.state<bool>())
        cluster.wait(gang);
    else
        cluster.arrive(gang, op);
    gang.park(&op + 1, gang.active);
    return gang.resume();
}

} // namespace

// One host thread runs the whole cluster, so its blocks always see one another's writes.
void decode_cluster_barrier(Decoder& d) {
    d.ignore({M::aligned, M::arrive, M::release, M::relaxed, M::acquire});
    d.emit(handlers<use_cluster_barrier>, {}, {}, d.take(M::wait));
}

void decode_mapa(Decoder& d) {
    d.vectorize(
        [](u64 address, u32 rank) { return address - shared_base_of(rank_at(address)) + shared_base_of(rank); });
}

void decode_getctarank(Decoder& d) {
    d.compute([](u64 address) { return rank_at(address); });
}

} // namespace latecu::ptx
