// Copies in two and three dimensions, and those of arrays.
#include "runtime/copy/description.hpp"
#include "runtime/copy/staged.hpp"
#include "runtime/copy/submission.hpp"
#include "runtime/core/start.hpp"
#include "runtime/memory/channels.hpp"

#include <algorithm>
#include <bit>

namespace latecu::runtime {
namespace {

bool is_empty(const sys::Memcpy3d& box) {
    return box.WidthInBytes == 0 || box.Height == 0 || box.Depth == 0;
}

void copy(const sys::Memcpy3d& box, Submission submission) {
    if (!is_empty(box))
        submission.call(&Driver::Memcpy3D_v2, &Driver::Memcpy3D_v2_ptds, &Driver::Memcpy3DAsync_v2, &box);
}

/// An empty copy needs no memory on either side.
void copy(const cudaMemcpy3DParms& parameters, Submission submission) {
    if (const auto& [width, height, depth] = parameters.extent; width != 0 && height != 0 && depth != 0)
        copy(describe_copy(parameters), submission);
}

void copy_rows(const CopySide& to, const CopySide& from, size_t width, size_t height, cudaMemcpyKind kind,
               Submission submission) {
    const sys::Memcpy3d box = describe_copy(to, from, {width, height, 1}, kind);
    const Rows rows{to.memory.ptr, to.memory.pitch, from.memory.ptr, from.memory.pitch, width, height};
    const bool is_pitched = std::min(rows.to_pitch, rows.from_pitch) >= width;
    if (!is_pitched || !try_staged_copy(rows, kind, submission.stream))
        copy(box, submission);
}

void copy_between_devices(const cudaMemcpy3DPeerParms& peer, Submission submission) {
    const sys::Context target = primary_context(peer.dstDevice), source = primary_context(peer.srcDevice);
    const sys::Memcpy3d box = describe_copy({peer.srcArray, peer.srcPos, peer.srcPtr, peer.dstArray, peer.dstPos,
                                             peer.dstPtr, peer.extent, cudaMemcpyDeviceToDevice});
    // The contexts take the place of two reserved fields.
    auto with_contexts = std::bit_cast<sys::Memcpy3dPeer>(box);
    with_contexts.dstContext = target;
    with_contexts.srcContext = source;
    if (!is_empty(box))
        submission.call(&Driver::Memcpy3DPeer, &Driver::Memcpy3DPeer_ptds, &Driver::Memcpy3DPeerAsync, &with_contexts);
}

/// Walks over consecutive bytes, which in an array run from the end of one row on to the next.
class Cursor {
public:
    explicit Cursor(const CopySide& start) : side_(start) {
        if (side_.array == nullptr)
            return;
        const sys::Array3dDescriptor shape = get(&Driver::Array3DGetDescriptor_v2, side_.array);
        const TexelFormat texel = TexelFormat::of(shape.Format, shape.NumChannels);
        row_bytes_ = texel.row_bytes(shape.Width);
        rows_ = std::max<size_t>(texel.elements(shape.Height), 1);
        if (side_.origin.x == row_bytes_)
            side_.origin = {0, side_.origin.y + 1, 0};
        require(side_.origin.x < row_bytes_ && side_.origin.y < rows_);
    }

    size_t left_in_row() const { return row_bytes_ - side_.origin.x; }
    size_t left() const { return left_in_row() + (rows_ - 1 - side_.origin.y) * row_bytes_; }

    /// Whether several rows of this width follow each other from here.
    bool has_rows_of(size_t width) const {
        return side_.array == nullptr || (side_.origin.x == 0 && width == row_bytes_);
    }

    /// Returns the place of the next rows, and moves past them.
    CopySide take(size_t width, size_t height) {
        CopySide taken = side_;
        taken.memory.pitch = width;
        if (side_.array == nullptr) {
            side_.memory.ptr = twin<void*>(twin<sys::Deviceptr>(side_.memory.ptr) + width * height);
        } else {
            side_.origin.y += (side_.origin.x + width) / row_bytes_ * height;
            side_.origin.x = (side_.origin.x + width) % row_bytes_;
        }
        return taken;
    }

private:
    CopySide side_;
    size_t row_bytes_ = SIZE_MAX;
    size_t rows_ = 1;
};

void copy_consecutive(Cursor to, Cursor from, size_t bytes, cudaMemcpyKind kind, Submission submission) {
    require(bytes <= to.left() && bytes <= from.left());
    while (bytes != 0) {
        const size_t width = std::min({bytes, to.left_in_row(), from.left_in_row()});
        const size_t height = to.has_rows_of(width) && from.has_rows_of(width) ? bytes / width : 1;
        copy_rows(to.take(width, height), from.take(width, height), width, height, kind, submission);
        bytes -= width * height;
    }
}

constexpr auto pitched = CopySide::pitched;
constexpr auto in_array = CopySide::in_array;

} // namespace

void cudaMemcpy3D(const cudaMemcpy3DParms* parameters, cudaStream_t default_stream) {
    copy(required(parameters), Submission::blocking(default_stream));
}

void cudaMemcpy3DAsync(const cudaMemcpy3DParms* parameters, cudaStream_t stream) {
    copy(required(parameters), Submission::async(stream));
}

void cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* parameters, cudaStream_t default_stream) {
    copy_between_devices(required(parameters), Submission::blocking(default_stream));
}

void cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* parameters, cudaStream_t stream) {
    copy_between_devices(required(parameters), Submission::async(stream));
}

void cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                  cudaMemcpyKind kind, cudaStream_t default_stream) {
    copy_rows(pitched(to, to_pitch), pitched(from, from_pitch), width, height, kind,
              Submission::blocking(default_stream));
}

void cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                       cudaMemcpyKind kind, cudaStream_t stream) {
    copy_rows(pitched(to, to_pitch), pitched(from, from_pitch), width, height, kind, Submission::async(stream));
}

void cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                         size_t height, cudaMemcpyKind kind, cudaStream_t default_stream) {
    copy_rows(in_array(to, x, y), pitched(from, pitch), width, height, kind, Submission::blocking(default_stream));
}

void cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
    copy_rows(in_array(to, x, y), pitched(from, pitch), width, height, kind, Submission::async(stream));
}

void cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                           size_t height, cudaMemcpyKind kind, cudaStream_t default_stream) {
    copy_rows(pitched(to, pitch), in_array(from, x, y), width, height, kind, Submission::blocking(default_stream));
}

void cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
    copy_rows(pitched(to, pitch), in_array(from, x, y), width, height, kind, Submission::async(stream));
}

void cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                              size_t from_y, size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t default_stream) {
    require(to != nullptr);
    copy_rows(in_array(to, to_x, to_y), in_array(from, from_x, from_y), width, height, kind,
              Submission::blocking(default_stream));
}

void cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes, cudaMemcpyKind kind,
                       cudaStream_t default_stream) {
    copy_consecutive(Cursor(in_array(to, x, y)), Cursor(pitched(from, 0)), bytes, kind,
                     Submission::blocking(default_stream));
}

void cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    copy_consecutive(Cursor(in_array(to, x, y)), Cursor(pitched(from, 0)), bytes, kind, Submission::async(stream));
}

void cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes, cudaMemcpyKind kind,
                         cudaStream_t default_stream) {
    copy_consecutive(Cursor(pitched(to, 0)), Cursor(in_array(from, x, y)), bytes, kind,
                     Submission::blocking(default_stream));
}

void cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes, cudaMemcpyKind kind,
                              cudaStream_t stream) {
    copy_consecutive(Cursor(pitched(to, 0)), Cursor(in_array(from, x, y)), bytes, kind, Submission::async(stream));
}

void cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                            size_t from_y, size_t bytes, cudaMemcpyKind kind, cudaStream_t default_stream) {
    copy_consecutive(Cursor(in_array(to, to_x, to_y)), Cursor(in_array(from, from_x, from_y)), bytes, kind,
                     Submission::blocking(default_stream));
}

} // namespace latecu::runtime
