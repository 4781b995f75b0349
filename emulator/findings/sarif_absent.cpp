// For a build without nlohmann_json.
#include "emulator/findings/sarif.hpp"

#include <stdexcept>

namespace latecu::findings {

void add_to_sarif(const std::filesystem::path&, const Log&, const std::filesystem::path&) {
    throw std::runtime_error("this simulator was built without nlohmann_json; install it, or set LATECU_BUILD_TOOLS");
}

} // namespace latecu::findings
