#include "tools/generate/lists/entries.inc"
#include "tools/generate/lists/legacy.inc"
#include "tools/generate/lists/undeclared.inc"
#undef LATECU_ENTRY
