#include "installation.hpp"

#include <stdexcept>

namespace latecu::run {
namespace {

namespace fs = std::filesystem;

LibraryFolders folders_for(const Options& options) {
    const fs::path here = fs::read_symlink("/proc/self/exe").parent_path();
    const fs::path device = options.cpu ? "cpu" : "sim/" + options.cuda_version;
    if (const fs::path build = here.parent_path(); fs::exists(build / "run" / runtime_names[0]))
        return {build / device, build / "run"};
    // A generator with several configurations adds a folder for each.
    const fs::path build = here.parent_path().parent_path();
    if (const fs::path config = here.filename(); fs::exists(build / "run" / config / runtime_names[0]))
        return {build / device / config, build / "run" / config};

    const fs::path installed = (here / LATECU_INSTALLED_LIBRARIES).lexically_normal();
    const bool is_newest_simulator = !options.cpu && options.cuda_version == Options{}.cuda_version;
    return {installed / (is_newest_simulator ? "sim" : device), installed / "run"};
}

void require_file(const fs::path& library) {
    if (!fs::exists(library))
        throw std::runtime_error(library.string() + " is missing. Move latecu's installation only as a whole.");
}

} // namespace

LibraryFolders find_libraries(const Options& options) {
    LibraryFolders folders = folders_for(options);
    require_file(folders.driver / driver_name);
    for (const char* name : runtime_names)
        require_file(folders.runtime / name);
    return folders;
}

} // namespace latecu::run
