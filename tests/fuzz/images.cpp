// The entry point for libFuzzer into the readers of fatbins, cubins and the headers of PTX.
#include "support/image/code_object.hpp"

#include <stdexcept>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string_view image(reinterpret_cast<const char*>(data), size);
    try {
        for (const auto& code : latecu::detail::read_image(image))
            if (!code.bytes.empty() && (code.bytes.begin() < image.begin() || code.bytes.end() > image.end()))
                throw std::logic_error("a piece of code lies outside its image");
        return 0;
    } catch (const latecu::detail::BadImage&) {
        return 0;
    }
}
