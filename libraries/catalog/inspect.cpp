#include <latecu/nvidia_libraries.hpp>

#include "libraries/catalog/catalog.hpp"
#include "libraries/product/emulation.hpp"
#include "support/text.hpp"

#include <latecu/driver.hpp>

namespace latecu {

using namespace detail;

std::vector<std::string> nvidia_library_names() {
    std::vector<std::string> names;
    for (const Product* product : all_products())
        names.emplace_back(product->name);
    return names;
}

NvidiaLibrary inspect_nvidia_library(std::string_view name) {
    const Product* const product = product_named(name);
    if (product == nullptr)
        return {.summary = text("latecu knows no library called \"{}\"", printable(name))};

    LibraryFacts suitable = find_product(*product, {});
    refuse_if_emulated(*product, suitable);
    NvidiaLibrary found{.title = product->title,
                        .suits_driver = suitable.library != nullptr && driver().version() != 0,
                        .summary = suitable.summary.c_str(),
                        .advice = suitable.advice.c_str()};

    const LibraryFacts any = suitable.library ? std::move(suitable) : find_product(*product, {.heed_driver = false});
    if (any.library != nullptr) {
        found.path = any.path.c_str();
        found.version = version_text_of(*product, any.library).c_str();
        found.cuda_major = any.version / 1000;
    }
    return found;
}

} // namespace latecu
