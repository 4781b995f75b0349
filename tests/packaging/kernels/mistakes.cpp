#include "mistakes.hpp"

#include <latecu/module.hpp>
#include <latecu/stream.hpp>

void scale_items(latecu::StreamRef stream, latecu::ModuleRef module, Item* items) {
#if defined(WRONG_ARGUMENT)
    stream.launch(module.kernel<app::scale>(), {}, items, Settings{}, 2.0F);
#elif defined(WRONG_UNLISTED)
    stream.launch(module.kernel<app::unlisted>(), {});
#else
    stream.launch(module.kernel<app::scale>(), {}, items, 2.0F, Settings{});
#endif
}
