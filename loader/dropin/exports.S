/* The driver's exports, with `slot` counting through each of two tables. */
#include "loader/dropin/stubs.inc"

begin_exports

.set slot, 0
#define LATECU_ENTRY(name, ...) define_table_export cu##name
.macro define_table_export name
    .ifnc \name, cuInit
    define_export \name, latecu_dropin_entries
    .endif
    .set slot, slot + 1
.endm
#include "support/generated/entries.inc"
#undef LATECU_ENTRY

/* cuInit is among the extras because the loader must hear of it first. */
.set slot, 0
define_export cuInit, latecu_dropin_extras
#define LATECU_ENTRY(name, ...) .set slot, slot + 1; define_export cu##name, latecu_dropin_extras
#include "support/generated/legacy.inc"
#include "support/generated/undeclared.inc"
#undef LATECU_ENTRY

end_exports latecu_dropin_bind
