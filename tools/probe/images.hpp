// Describes kernel images for --image and --module, without a driver.
#pragma once

#include "report.hpp"

namespace latecu::command {

/// One item of a report's "images".
Json describe_image(const std::string& path);

/// The whole report for --image: each file, and a check of it on each GPU that the options name.
Json inspect_images(const Options& options);

} // namespace latecu::command
