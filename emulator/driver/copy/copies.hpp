// Copies and fills as work, for the nodes of graphs and for batches.
#pragma once

#include "emulator/driver/copy/boxes.hpp"

namespace latecu::emulator {

struct Model;

Work copy_work(const sys::Memcpy3d& copy);
Work fill_work(const sys::MemsetNodeParams& fill);

/// The destination is written in the stream's order, whenever the source is read.
void submit_copy(Stream& stream, const CheckedCopy& copy, bool reads_source_now);

/// The part of `model_copies` that is about batches.
void model_copy_batches(Model& cu);

} // namespace latecu::emulator
