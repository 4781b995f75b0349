#include "images.hpp"

#include <latecu/image_info.hpp>

namespace latecu::command {
namespace {

template <class Value>
Json text_or_null(Value value) {
    return value == Value{} ? Json() : Json(to_string(value));
}

Json number_or_null(int number) {
    return number == 0 ? Json() : Json(number);
}

Json describe(const std::string& path, const ImageInfo& image) {
    Json entries = Json::array();
    for (const ImageEntry& entry : image.entries)
        entries.push_back({{"kind", name(entry.kind)},
                           {"architecture", text_or_null(entry.architecture)},
                           {"ptx_version", text_or_null(entry.ptx_version)},
                           {"oldest_cuda", number_or_null(entry.oldest_cuda)}});
    return {{"file", path},
            {"summary", image.summary},
            {"error", image ? Json() : Json(image.error)},
            {"ptx_version", text_or_null(image.ptx_version())},
            {"oldest_cuda", number_or_null(image.oldest_cuda())},
            {"entries", entries}};
}

} // namespace

Json describe_image(const std::string& path) {
    return describe(path, ImageInfo::from_file(path));
}

Json inspect_images(const Options& options) {
    Json report = blank_report();
    bool passed = true;
    for (const std::string& path : options.images) {
        const ImageInfo image = ImageInfo::from_file(path);
        report["images"].push_back(describe(path, image));
        passed = passed && image;
        for (const ComputeCapability gpu : options.gpus) {
            const std::string why_not = image.why_not(gpu, options.cuda_version.value_or(ImageInfo::any_driver));
            report["checks"].push_back({{"check", "image"},
                                        {"file", path},
                                        {"gpu", to_string(Architecture{gpu})},
                                        {"device", nullptr},
                                        {"passed", why_not.empty()},
                                        {"detail", why_not}});
            passed = passed && why_not.empty();
        }
    }
    report.update({{"ok", passed}, {"summary", passed ? "Every image passed." : "An image did not pass."}});
    return report;
}

} // namespace latecu::command
