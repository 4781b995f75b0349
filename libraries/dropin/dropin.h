/* The interface between one library's drop-in (instance.c) and the code that all drop-ins share (bind.cpp). */
#ifndef LATECU_LIBRARIES_DROPIN_H
#define LATECU_LIBRARIES_DROPIN_H

#include <latecu/latecu.h>

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How an export returns, which decides what it gives when there is nothing to call. Each is one byte of a string. */
#define LATECU_RETURNS_status "s"
#define LATECU_RETURNS_init_status "S" /* the status of a function that starts the library */
#define LATECU_RETURNS_text "t"
#define LATECU_RETURNS_integer "i" /* or a pointer, or nothing */
#define LATECU_RETURNS_float "f"
#define LATECU_RETURNS_double "d"
#define LATECU_RETURNS_float_pair "F"
#define LATECU_RETURNS_double_pair "D"

struct latecu_dropin {
    const char* name;
    int cuda_major; /* 0 takes any */

    /* Only for a library that is not in the catalog, as latecu_add_dropin makes. */
    const char* title;
    const char* variable;
    const char* const* file_names;
    size_t file_name_count;

    /* For each export: how it returns, its name, and a NUL. Another NUL ends the list. */
    const char* exports;

    /* The fallbacks. With no library, the first serves the functions that start it, and the second the others. */
    int (*not_loaded)(void);
    int (*not_initialized)(void);
    int (*not_supported)(void);   /* for a function that the loaded library lacks */
    const char* (*explain)(void); /* calls latecu_dropin_explain */

    /* These change, and only atomically. */
    void** slots;   /* each export's function */
    void*** table;  /* what the stubs read: null, and then `slots` */
    void** outcome; /* null, and then the search's outcome */
};

/* Tells latecu's wrappers which CUDA major this binary calls. */
void latecu_dropin_register(const struct latecu_dropin* dropin);

/* Searches for the library and fills the table, unless that is done. */
void latecu_dropin_load(const struct latecu_dropin* dropin);

latecu_library latecu_dropin_report(const struct latecu_dropin* dropin);

/* What a function that returns text gives in place of the library's. */
const char* latecu_dropin_explain(const struct latecu_dropin* dropin);

#ifdef __cplusplus
}
#endif

#endif
