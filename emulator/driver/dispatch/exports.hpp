// The cu* functions of a device that is built as a shared library. latecu::cpu, which is linked in, exports none.
#pragma once

#include "emulator/driver/core/personality.hpp"

namespace latecu::emulator {

AnyFunction exported_function(Export which);

} // namespace latecu::emulator
