#include "loader/diagnosis/suitability.hpp"

#include "support/text.hpp"

namespace latecu::detail {

Suitability check_devices(std::span<const DeviceInfo> devices, std::initializer_list<const DeviceCheck*> checks) {
    Suitability result;
    for (const DeviceInfo& device : devices) {
        std::vector<std::string> reasons;
        for (const DeviceCheck* check : checks)
            if (check != nullptr)
                for (std::string& reason : check->shortfalls(device))
                    reasons.push_back(std::move(reason));
        if (reasons.empty()) {
            result.first_suitable = device.ordinal;
            break;
        }
        result.reasons.append(result.reasons.empty() ? "" : " ").append(shortfall_sentence(device.ordinal, reasons));
    }
    return result;
}

std::string shortfall_sentence(int ordinal, std::span<const std::string> reasons) {
    std::string sentence = text("Device {}: ", ordinal);
    for (const std::string& reason : reasons)
        sentence.append(reason).append(&reason == &reasons.back() ? "." : "; ");
    return sentence;
}

} // namespace latecu::detail
