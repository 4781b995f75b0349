#include "support/generated/entries.inc"
#include "support/generated/legacy.inc"
#include "support/generated/undeclared.inc"
#undef LATECU_ENTRY
