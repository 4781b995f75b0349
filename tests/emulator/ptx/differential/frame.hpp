// A kernel round snippets of PTX that are written by hand, one for each subject.
#pragma once

#include "trial.hpp"

namespace differential {

/// Each thread has 48 bytes of input at `in`, and for each subject 32 bytes of output at `out`, which start as zeros.
/// `thread` is its number in the grid. The registers p, h, r, d and q, of 1 to 128 bits, go from 0 to 15.
class Frame {
public:
    static constexpr std::size_t input_words = 6, output_words = 4;

    Frame(std::size_t blocks, std::size_t threads, std::vector<std::uint64_t> input, const std::string& variables = "");

    void write(const std::string& code) { trial_.ptx += code + '\n'; }
    /// A note tells a variant from the plain use of its form.
    void add(const std::string& form, const std::string& note, const std::string& code);
    Trial finish();

private:
    Trial trial_;
};

/// The name of a register that has so many bits.
std::string register_of(unsigned bits, unsigned number);

} // namespace differential
