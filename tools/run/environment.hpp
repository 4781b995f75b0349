// The environment that puts a program, and all that it starts, on an emulated device.
#pragma once

#include "installation.hpp"

namespace latecu::run {

/// A private folder for one run. Its path can stand in LD_PRELOAD.
class TemporaryFolder {
public:
    TemporaryFolder();
    ~TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

/// The same folders, by way of links where the dynamic linker would misread a path, as it does one with a space.
LibraryFolders with_plain_paths(const LibraryFolders& folders, const TemporaryFolder& temporary);

/// Sets latecu's variables in this process, and tries them on the device. Throws UsageError for a value that the
/// simulator would ignore.
void select_device(const Options& options, const LibraryFolders& folders);

/// The SARIF file that the options or LATECU_SIM_SARIF name, if any. This process writes it for the whole run, so the
/// variable is removed.
std::filesystem::path take_sarif_path(const Options& options);

/// Sets the dynamic linker's variables in this process.
void preload_libraries(const LibraryFolders& folders);

/// Has the device append its records to this file.
void report_to(const std::filesystem::path& file);

} // namespace latecu::run
