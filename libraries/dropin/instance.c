/* The data of one library's drop-in: its list of exports, its table and its fallback statuses. This file is compiled
   once for each drop-in, as C or as C++, with that library's exports.inc on the include path. */
#include "libraries/dropin/dropin.h"
#include "libraries/dropin/symbols.h"

#define QUOTE_AS_IS(word) #word
#define QUOTE(word) QUOTE_AS_IS(word)

#define LATECU_EXPORT(name, returns) LATECU_RETURNS_##returns #name "\0"
static const char exports[] =
#include "exports.inc"
    ;
#undef LATECU_EXPORT

#define LATECU_EXPORT(name, returns) NULL,
static void* slots[] = {
#include "exports.inc"
};

#ifdef LATECU_FILE_NAMES
static const char* const file_names[] = {LATECU_FILE_NAMES};
#define WHERE_TO_FIND LATECU_TITLE, LATECU_VARIABLE, file_names, sizeof file_names / sizeof *file_names
#else
#define WHERE_TO_FIND NULL, NULL, NULL, 0
#endif

#ifdef __cplusplus
extern "C" {
#endif

void** LATECU_SYMBOL(table);
static void* outcome;

#ifndef LATECU_NOT_LOADED
#define LATECU_NOT_LOADED LATECU_NOT_INITIALIZED
#endif

static int not_loaded(void) {
    return LATECU_NOT_LOADED;
}

static int not_initialized(void) {
    return LATECU_NOT_INITIALIZED;
}

static int not_supported(void) {
    return LATECU_NOT_SUPPORTED;
}

static const char* explain(void);

static const struct latecu_dropin dropin = {
    QUOTE(LATECU_NAME), LATECU_CUDA_MAJOR, WHERE_TO_FIND, exports, not_loaded,
    not_initialized,    not_supported,     explain,       slots,   &LATECU_SYMBOL(table),
    &outcome,
};

static const char* explain(void) {
    return latecu_dropin_explain(&dropin);
}

/* 101 is the earliest priority open to programs, so this runs before a handle with static storage is made. */
__attribute__((constructor(101))) static void register_dropin(void) {
    latecu_dropin_register(&dropin);
}

void LATECU_SYMBOL(bind)(void) {
    latecu_dropin_load(&dropin);
}

latecu_library LATECU_SYMBOL(library)(void) {
    return latecu_dropin_report(&dropin);
}

#ifdef __cplusplus
}
#endif
