// The SARIF file that LATECU_SIM_SARIF names. Any number of processes may add to it at once.
#pragma once

#include "emulator/findings/log.hpp"

#include <filesystem>

namespace latecu::emulator {

class SarifFile {
public:
    /// Makes the file if it is missing. Throws std::runtime_error, as do the other functions.
    explicit SarifFile(const std::filesystem::path& file);

    /// New places are written soon, in case the process crashes. Counts may wait for `flush`.
    void add(const findings::Entry& entry, bool is_new);
    void flush();

private:
    void write(const findings::Log& log) const;

    std::filesystem::path file_, working_folder_;
    findings::Log unwritten_;
    std::size_t places_ = 0, unwritten_places_ = 0;
};

} // namespace latecu::emulator
