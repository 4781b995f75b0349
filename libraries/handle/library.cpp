// Finding a library for its handles.
#include "libraries/catalog/dropin_major.hpp"
#include "libraries/catalog/find.hpp"
#include "libraries/catalog/version.hpp"
#include "libraries/handle/kind.hpp"
#include "loader/late/from_facts.hpp"

namespace latecu::detail {

LateLibrary find_for_handles(const LibraryDescription& description) {
    LibraryFacts facts = find_nvidia_library(description, {.cuda_major = dropin_major(description)});
    refuse_if_emulated(description, facts);
    return LateLibraryAccess::from_facts(facts);
}

int version_number(const HandleKind& kind, int major_weight) {
    const std::optional<Version> version = version_of(kind.description, LateLibraryAccess::handle(kind.library()));
    return version ? version->major * major_weight + version->minor * 100 + version->patch : 0;
}

} // namespace latecu::detail
