// The C functions of <latecu/latecu.h> that say how loading the driver went.
#include <latecu/latecu.h>

#include "loader/core/table.hpp"

using latecu::ProbeStatus;

static_assert(static_cast<ProbeStatus>(LATECU_STATUS_READY) == ProbeStatus::ready);
static_assert(static_cast<ProbeStatus>(LATECU_STATUS_DISABLED) == ProbeStatus::disabled);
static_assert(static_cast<ProbeStatus>(LATECU_STATUS_NO_DRIVER) == ProbeStatus::no_driver);
static_assert(static_cast<ProbeStatus>(LATECU_STATUS_UNUSABLE_LIBRARY) == ProbeStatus::unusable_library);
static_assert(static_cast<ProbeStatus>(LATECU_STATUS_STUB_LIBRARY) == ProbeStatus::stub_library);
static_assert(static_cast<ProbeStatus>(LATECU_STATUS_DRIVER_TOO_OLD) == ProbeStatus::driver_too_old);

latecu_status latecu_load_status() {
    return static_cast<latecu_status>(latecu::detail::load_status());
}

const char* latecu_status_name(latecu_status status) {
    return latecu::name(static_cast<ProbeStatus>(status));
}

const char* latecu_driver_path() {
    return latecu::driver().path();
}
