/* Defines one library's functions as stubs that jump through its table. This file is assembled once for each drop-in,
   with that library's exports.inc on the include path. */
#include "libraries/dropin/symbols.h"
#include "loader/dropin/stubs.inc"

begin_exports
.set slot, 0
#define LATECU_EXPORT(name, returns) define_export name, LATECU_SYMBOL(table); define_import name; .set slot, slot + 1
#include "exports.inc"
end_exports LATECU_SYMBOL(bind)
