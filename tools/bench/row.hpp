// A row of the benchmark: several ways to do one piece of work, timed in turns, and how latecu's way compares.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace bench {

struct Arm {
    std::string name;
    /// Does the work, and returns what it cost in the row's unit.
    std::function<double()> sample;
};

struct Figure {
    std::string arm;
    double median = 0;
    /// The distance between the quartiles, as a fraction of the median.
    double spread = 0;
};

struct Row {
    std::string name;
    std::string unit;
    /// For a copy, its size.
    std::size_t bytes = 0;
    std::vector<Figure> figures{};
    /// Why there are no figures, if there are none.
    std::string skipped{};
};

using Rows = std::vector<Row>;

struct Rounds {
    int timed = 0;
    int warm_up = 0;
};

/// Gives a row its figures. The arms take turns, shuffled in each round so that none always follows another.
Row measure(Row row, const std::vector<Arm>& arms, Rounds rounds);

/// The seconds that `work` takes, as the mean of some runs in a row.
template <class Work>
double seconds(Work&& work, std::size_t runs = 1) {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t run = 0; run < runs; ++run)
        work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / static_cast<double>(runs);
}

/// Throws unless the work gave the right result.
void verify(bool right, const std::string& what);

/// "1 B", "4 KiB", "64 MiB".
std::string size_name(std::size_t bytes);

struct Report {
    std::string machine;
    Rows rows;
};

std::string to_table(const Report& report);
std::string to_json_text(const Report& report);
Report from_json_text(const std::string& text);

} // namespace bench
