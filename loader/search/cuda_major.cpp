#include "loader/search/cuda_major.hpp"

#include "loader/core/os.hpp"
#include "loader/search/messages.hpp"

namespace latecu::detail {

namespace {

/// The CUDA major that a file was built for, if it links to a library whose name has that number; otherwise 0.
int major_from_links(const char* path) noexcept {
    const String links = os::linked_libraries(path);
    for (std::string_view rest = links.view(); !rest.empty();) {
        std::string_view link = take_until(rest, '/');
        for (const char* stem : {"libnvJitLink.so.", "libcublasLt.so.", "libcudart.so."})
            if (take_prefix(link, stem))
                return leading_number(link);
    }
    return 0;
}

/// 13 if the version in the real file's name is one that CUDA 13 or a later major shipped; otherwise 0.
int major_from_file_name(const char* path) noexcept {
    const String real = os::real_path(path);
    const auto from = [&](std::string_view stem, int first) {
        std::string_view name = file_name(real.view());
        return take_prefix(name, stem) && leading_number(name) >= first;
    };
    const bool of_13 = from("libcublasLt.so.", 13) || from("libcufft.so.", 12) || from("libcurand.so.10.", 4) ||
                       from("libcusolver.so.", 12) || from("libcusparse.so.12.", 6);
    return of_13 ? 13 : 0;
}

} // namespace

CudaMajorHint cuda_major_hint(const char* path) noexcept {
    const int linked = major_from_links(path);
    return {.major = linked != 0 ? linked : major_from_file_name(path), .exact = linked != 0};
}

bool suits_major(Attempt& attempt, CudaMajorHint hint, int wanted) noexcept {
    return wanted == 0 || (hint.exact ? hint.major == wanted : hint.major <= wanted) ||
           attempt.fail(Outcome::rejected,
                        {"it is for CUDA ", cuda_version_string(hint.major * 1000).view(),
                         " and its updates, and the program for ", cuda_version_string(wanted * 1000).view()});
}

} // namespace latecu::detail
