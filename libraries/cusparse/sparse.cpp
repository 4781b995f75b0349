#include <latecu/sparse.hpp>

#include "api/core/resource.hpp"
#include "loader/core/os.hpp"
#include "loader/late/from_facts.hpp"
#include "support/text.hpp"

namespace latecu::sparse {

using namespace detail;

namespace {

/// The values of cusparseStatus_t that have a counterpart among the driver's codes.
enum SparseStatus : int {
    status_success = 0,
    status_not_initialized = 1,
    status_alloc_failed = 2,
    status_invalid_value = 3,
    status_arch_mismatch = 4,
    status_matrix_type_not_supported = 8,
    status_not_supported = 10,
};

sys::Result nearest_result(int status) {
    switch (status) {
    case status_not_initialized:
        return sys::error_not_initialized;
    case status_alloc_failed:
        return sys::error_out_of_memory;
    case status_invalid_value:
        return sys::error_invalid_value;
    case status_arch_mismatch:
    case status_matrix_type_not_supported:
    case status_not_supported:
        return sys::error_not_supported;
    default:
        return sys::error_unknown;
    }
}

/// What the library says of a status, through one of its two functions for that.
std::string words_for(int status, const char* describer) {
    const auto describe = library().find<const char*(int)>(describer);
    const char* const words = describe != nullptr ? describe(status) : nullptr;
    return words != nullptr ? printable(words) : std::string();
}

Error make_error(int status, const char* function) {
    const std::string name = words_for(status, "cusparseGetErrorName");
    const std::string meaning = words_for(status, "cusparseGetErrorString");
    std::string message = text("{} failed with {} ({}){}{}.", function, name.empty() ? "a cuSPARSE status" : name,
                               status, meaning.empty() ? "" : ": ", meaning);
    if (status == status_not_initialized || status == status_arch_mismatch)
        message += text(" {} may be from a toolkit that is too new for this driver or GPU: set LATECU_CUSPARSE to "
                        "another.",
                        library() ? printable(library().path()) : "cuSPARSE");
    return {nearest_result(status), function, message};
}

class HandleResource final : public Resource {
public:
    explicit HandleResource(ContextRef context)
        : Resource(Access::anchor(context)), destroy_(function<int(NativeHandle)>("cusparseDestroy")) {}

    void set_stream(StreamRef next) {
        check(function<int(NativeHandle, sys::Stream)>("cusparseSetStream")(handle, next.native()),
              "cusparseSetStream");
        kept_stream_ = Shared<>::retain(Access::anchor(next).resource);
        stream_ = next;
    }

    StreamRef stream() const noexcept { return stream_; }
    void disown() noexcept override { handle = nullptr; }
    Cost cost() const noexcept override { return Cost::blocking; }

    NativeHandle handle = nullptr;

private:
    void destroy() noexcept override {
        const int status = handle != nullptr ? destroy_(handle) : status_success;
        if (status == status_success)
            return;
        // If the context itself is lost, that is the failure, and report() knows whether it is news.
        const sys::Result state = try_call<&Driver::StreamQuery>(stream_ ? stream_.native() : sys::stream_legacy());
        if (state != sys::success && state != sys::error_not_ready)
            return report(state, "cusparseDestroy");
        try {
            report(make_error(status, "cusparseDestroy"));
        } catch (const std::bad_alloc&) { // No room for the message.
        }
    }

    int (*destroy_)(NativeHandle);
    StreamRef stream_;
    Shared<> kept_stream_;
};

HandleResource& resource_of(const HandleBase& handle) {
    if (!handle)
        refuse_empty(Access::noun<HandleBase>);
    return static_cast<HandleResource&>(*Access::anchor(handle).resource);
}

/// 12603 for 12.6.3; 0 if it does not say.
int version_from(int (*get_property)(int, int*)) noexcept {
    int number = 0;
    // The properties are the major version, the minor one and the patch level.
    for (int property = 0; const int weight : {1000, 100, 1}) {
        int part = 0;
        if (get_property == nullptr || get_property(property++, &part) != status_success)
            return 0;
        number += part * weight;
    }
    return number;
}

/// The file's name is the same in CUDA 12 and 13, which began with cuSPARSE 12.6.
bool vet(Attempt& attempt, void* library, void* /*context*/) noexcept {
    const int number =
        version_from(reinterpret_cast<int (*)(int, int*)>(os::find_symbol(library, "cusparseGetProperty")));
    return suits_driver(attempt, number >= 12600 ? 13000 : number / 1000 * 1000);
}

constexpr const char* jit_link_names[] = {"libnvJitLink.so.13", "libnvJitLink.so.12", "nvJitLink_130_0.dll",
                                          "nvJitLink_120_0.dll"};
constexpr LibraryDescription jit_link{
    .variable = "LATECU_NVJITLINK", .file_names = jit_link_names, .wheel = "nvjitlink"};
constexpr const LibraryDescription* needs[] = {&jit_link};
constexpr const char* names[] = {"libcusparse.so.12", "libcusparse.so.11", "cusparse64_12.dll", "cusparse64_11.dll"};
constexpr const char* symbols[] = {"cusparseCreate", "cusparseDestroy", "cusparseSetStream", "cusparseGetProperty"};
constexpr LibraryDescription any_cusparse{.title = "cuSPARSE",
                                          .variable = "LATECU_CUSPARSE",
                                          .file_names = names,
                                          .symbols = symbols,
                                          .wheel = "cusparse",
                                          .needs = needs,
                                          .places = Places::system_first,
                                          .vet = vet};

} // namespace

const LateLibrary& library() {
    static constinit Once<LateLibrary> once;
    return once.get([] { return LateLibraryAccess::from_facts(find_library(any_cusparse)); });
}

int version() {
    return version_from(library().find<int(int, int*)>("cusparseGetProperty"));
}

void check(int status, const char* function) {
    if (status != status_success)
        throw make_error(status, function);
}

Handle::Handle(StreamRef stream) {
    const ContextGuard guard(stream);
    const auto create = function<int(NativeHandle*)>("cusparseCreate");
    auto resource = make_resource<HandleResource>(stream.context());
    NativeHandle created = nullptr;
    check(create(&created), "cusparseCreate");
    resource->handle = created;
    resource->set_stream(stream);
    adopt(*this, std::move(resource));
}

StreamRef HandleBase::stream() const {
    return resource_of(*this).stream();
}

void HandleBase::set_stream(StreamRef stream) const {
    const ContextGuard guard(*this);
    require_usable(stream);
    if (Access::anchor(stream).context != anchor_.context)
        refuse("set_stream", "the handle and the stream belong to different contexts", sys::error_invalid_handle);
    resource_of(*this).set_stream(stream);
}

} // namespace latecu::sparse

void latecu::detail::refuse_sparse_function(const char* name) {
    const LateLibrary& found = sparse::library();
    if (!found)
        throw Error(sys::error_not_found, "cuSPARSE", text("{}. {}", found.summary(), found.advice()));
    refuse("cuSPARSE", text("{} has no function {}", printable(found.path()), printable(name != nullptr ? name : "")),
           sys::error_not_found);
}
