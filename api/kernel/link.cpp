// Linking several images into one cubin with the driver's linker.
#include <latecu/link.hpp>

#include "api/core/resource.hpp"
#include "api/kernel/jit.hpp"
#include "support/image/cubin.hpp"

#include <algorithm>

namespace latecu {

using namespace detail;

namespace {

sys::JitInputType input_type(ImageKind kind) {
    if (kind == ImageKind::tile_ir)
        refuse("link_images", "the driver links no Tile IR; load it as a Module or a Library",
               sys::error_invalid_image);
    return kind == ImageKind::ptx     ? sys::jit_input_ptx
           : kind == ImageKind::cubin ? sys::jit_input_cubin
                                      : sys::jit_input_fatbinary;
}

/// Whether the driver defines a symbol when it loads code, as it does for printf(), malloc() and assert().
bool comes_from_driver(std::string_view symbol) {
    constexpr std::string_view prefixes[] = {"__", ".", "cnp", "cuda"};
    return symbol == "vprintf" || symbol == "vfprintf" || symbol == "malloc" || symbol == "free" ||
           std::any_of(std::begin(prefixes), std::end(prefixes), [&](auto start) { return symbol.starts_with(start); });
}

/// What a linked cubin uses and does not define, each in quotes. The driver's linker can let those of PTX pass.
std::string undefined_symbols(std::string_view linked) {
    if (kind_of(linked) != ImageKind::cubin)
        return {};
    try {
        const Cubin cubin(linked);
        std::string list;
        for (const CubinSymbol& symbol : cubin.symbols())
            if (!symbol.is_defined && symbol.is_global && symbol.kind != CubinSymbol::Kind::reference &&
                !comes_from_driver(symbol.name))
                list += text("{}'{}'", list.empty() ? "" : ", ", symbol.name);
        return list;
    } catch (const BadImage& fault) {
        refuse_image(fault);
    }
}

/// One run of the driver's linker. It writes to the logs, and may read its inputs, until it is destroyed.
class Linker {
public:
    Linker(ContextRef context, const JitOptions& options, std::size_t input_count)
        : device_(context.device()), jit_(options), log_(options.log) {
        images_.reserve(input_count);
        call<&Driver::LinkCreate_v2>(jit_.count(), jit_.names(), jit_.values(), &state_);
    }

    Linker(const Linker&) = delete;
    Linker& operator=(const Linker&) = delete;
    ~Linker() { call_or_report<&Driver::LinkDestroy>(state_); }

    void add(const std::string& bytes, const std::string& name) {
        const char* const function = name_of<&Driver::LinkAddData_v2>();
        if (const auto type = host_container(bytes))
            return check_logged(add_data(*type, bytes, name), function, "It must be built with nvcc -dc.");
        const PreparedImage& image = images_.emplace_back(bytes);
        jit_.finish(add_data(input_type(image.kind()), image.bytes(), name), function, image.contents(), device_);
    }

    std::vector<std::byte> complete() {
        void* cubin = nullptr;
        std::size_t size = 0;
        check_logged(try_call<&Driver::LinkComplete>(state_, &cubin, &size), name_of<&Driver::LinkComplete>(),
                     "Each function and variable must be defined once, in an input that is relocatable.");
        if (const std::string missing = undefined_symbols({static_cast<const char*>(cubin), size}); !missing.empty())
            refuse("link_images", text("no input defines {}", missing), sys::error_shared_object_symbol_not_found);
        const auto* const bytes = static_cast<const std::byte*>(cubin);
        return {bytes, bytes + size};
    }

private:
    sys::Result add_data(sys::JitInputType type, std::string_view bytes, const std::string& name) {
        return try_call<&Driver::LinkAddData_v2>(state_, type, const_cast<char*>(bytes.data()), bytes.size(),
                                                 name.c_str(), 0U, nullptr, nullptr);
    }

    void check_logged(sys::Result result, const char* function, const char* advice) const {
        const std::string log = jit_.log();
        if (log_ != nullptr)
            *log_ = log;
        if (result != sys::success)
            fail(result, function, log.empty() ? advice : text("{} The linker said:\n{}", advice, log));
    }

    Device device_;
    JitArguments jit_;
    std::string* log_;
    std::vector<PreparedImage> images_;
    sys::LinkState state_ = nullptr;
};

} // namespace

LinkInput LinkInput::from_file(const std::string& path) {
    LinkInput input(read_image_file(path));
    input.name = path;
    return input;
}

std::vector<std::byte> link_images(ContextRef context, const std::vector<LinkInput>& inputs,
                                   const JitOptions& options) {
    const ContextGuard guard(context);
    if (inputs.empty())
        refuse("link_images", "there is nothing to link");
    Linker linker(context, options, inputs.size());
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        const LinkInput& input = inputs[index];
        const std::string name = input.name.empty() ? text("image {}", index + 1) : input.name;
        with_name_in_errors(name, [&] { linker.add(input.bytes, name); });
    }
    return linker.complete();
}

} // namespace latecu
