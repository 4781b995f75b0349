#include "row.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <alloca.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

namespace bench {
namespace {

Figure summarise(const std::string& arm, std::vector<double> samples) {
    std::sort(samples.begin(), samples.end());
    const std::size_t quarter = samples.size() / 4;
    const double median = samples[samples.size() / 2];
    return {arm, median, (samples[samples.size() - 1 - quarter] - samples[quarter]) / median};
}

/// Where the stack lies within a page moves the driver's quickest calls by more than the differences that are being
/// measured, so each sample is taken at another depth.
[[gnu::noinline]] double sample_at_depth(const Arm& arm, std::size_t bytes) {
    *static_cast<volatile char*>(alloca(bytes + 1)) = 0;
    return arm.sample();
}

std::string line_for(const Figure& figure, const Row& row) {
    std::string line = fmt::format("    {:<16} {:>12.2f} {:<2}  spread {:>4.1f}%  ratio {:>6.3f}", figure.arm,
                                   figure.median, row.unit, figure.spread * 100, figure.median / row.figures[0].median);
    if (row.bytes != 0)
        line += fmt::format("  {:>5.1f} GB/s", static_cast<double>(row.bytes) / figure.median / 1e3);
    return line + '\n';
}

} // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Figure, arm, median, spread)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Row, name, unit, bytes, figures, skipped)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, machine, rows)

Row measure(Row row, const std::vector<Arm>& arms, Rounds rounds) {
    std::vector<std::vector<double>> samples(arms.size());
    std::vector<std::size_t> order(arms.size());
    std::iota(order.begin(), order.end(), 0);
    std::mt19937 random;
    for (int round = 0; round < rounds.warm_up + rounds.timed; ++round) {
        std::shuffle(order.begin(), order.end(), random);
        for (const std::size_t arm : order)
            if (const double cost = sample_at_depth(arms[arm], random() % 4096); round >= rounds.warm_up)
                samples[arm].push_back(cost);
    }
    for (std::size_t arm = 0; arm < arms.size(); ++arm)
        row.figures.push_back(summarise(arms[arm].name, samples[arm]));
    return row;
}

void verify(bool right, const std::string& what) {
    if (!right)
        throw std::runtime_error("a wrong result from " + what);
}

std::string size_name(std::size_t bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB"};
    std::size_t unit = 0;
    for (; bytes % 1024 == 0 && unit + 1 < units.size(); bytes /= 1024)
        ++unit;
    return fmt::format("{} {}", bytes, units[unit]);
}

std::string to_table(const Report& report) {
    std::string table = report.machine + '\n';
    for (const Row& row : report.rows) {
        table += fmt::format("\n{}\n", row.name);
        if (!row.skipped.empty())
            table += fmt::format("    skipped: {}\n", row.skipped);
        for (const Figure& figure : row.figures)
            table += line_for(figure, row);
    }
    return table;
}

std::string to_json_text(const Report& report) {
    nlohmann::json json = report;
    for (std::size_t index = 0; index < report.rows.size(); ++index) {
        const Row& row = report.rows[index];
        nlohmann::json& written = json["rows"][index];
        for (std::size_t figure = 0; figure < row.figures.size(); ++figure)
            written["figures"][figure]["ratio"] = row.figures[figure].median / row.figures[0].median;
    }
    return json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

Report from_json_text(const std::string& text) {
    return nlohmann::json::parse(text).get<Report>();
}

} // namespace bench
