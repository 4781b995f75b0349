// Finding a library for its handles.
#include "libraries/handle/kind.hpp"
#include "libraries/product/dropin_major.hpp"
#include "libraries/product/emulation.hpp"
#include "loader/late/from_facts.hpp"

namespace latecu::detail {

LateLibrary find_for_handles(const Product& product, Places places) {
    const int major = dropin_major(product);
    LibraryFacts facts = find_product(product, {.cuda_major = major, .places = major != 0 ? product.places : places});
    refuse_if_emulated(product, facts);
    return LateLibraryAccess::from_facts(facts);
}

int version_number(const HandleKind& kind, int major_weight) {
    const std::optional<Version> version = version_of(kind.product, LateLibraryAccess::handle(kind.library()));
    return version ? version->major * major_weight + version->minor * 100 + version->patch : 0;
}

} // namespace latecu::detail
