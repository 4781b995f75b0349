// Peer access, which the driver grants to contexts and to memory pools separately.
#include "api/memory/memory_pool.hpp"

#include <latecu/context.hpp>

namespace latecu {

using namespace detail;

void ContextBase::enable_peer_access(ContextRef peer) const {
    require_usable(peer);
    const ContextGuard guard(*this);
    const sys::Result result = try_call<&Driver::CtxEnablePeerAccess>(peer.native(), 0U);
    if (result != sys::error_peer_access_already_enabled)
        check(result, name_of<&Driver::CtxEnablePeerAccess>());
    set_shared_pool_access(device(), peer.device(), true);
}

void ContextBase::disable_peer_access(ContextRef peer) const {
    require_usable(peer);
    const ContextGuard guard(*this);
    const sys::Result result = try_call<&Driver::CtxDisablePeerAccess>(peer.native());
    if (result == sys::error_peer_access_not_enabled)
        return;
    check(result, name_of<&Driver::CtxDisablePeerAccess>());
    set_shared_pool_access(device(), peer.device(), false);
}

} // namespace latecu
