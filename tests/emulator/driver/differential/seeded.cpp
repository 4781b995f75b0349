// Random copies, fills and sequences of capture calls, valid or not. The seeds are fixed, and so are the cases.
#include "question.hpp"

#include <random>

namespace differential {
namespace {

constexpr std::size_t buffer_bytes = 4096, array_side = 16;

/// The standard fixes this engine's numbers, but not what its distributions make of them.
struct Random : std::mt19937 {
    using std::mt19937::mt19937;
    std::size_t below(std::size_t limit) { return (*this)() % limit; }
    std::size_t often_zero(std::size_t limit) { return below(2) == 0 ? 0 : below(limit); }
};

std::string digest(const std::vector<unsigned char>& bytes) {
    std::uint32_t sum = 0;
    for (const unsigned char byte : bytes)
        sum = (sum ^ byte) * 16777619 + 1;
    return "#" + std::to_string(sum % 100000);
}

/// Linear memory of some kind, or a cubic array of as many bytes, with random contents.
struct Buffer {
    Buffer(Rig& rig, Random& random, bool may_be_array) {
        if (may_be_array && random.below(4) == 0)
            array = Rig::new_array(array_side, array_side, array_side);
        else
            start = rig.allocate(kind = all_kinds[random.below(std::size(all_kinds))]);
        std::vector<unsigned char> bytes(buffer_bytes);
        for (unsigned char& byte : bytes)
            byte = static_cast<unsigned char>(random());
        transfer(bytes, true);
    }

    sys::Memorytype type(Random& random) const {
        const bool is_host = kind <= Kind::registered;
        return array                  ? sys::memorytype_array
               : random.below(2) == 0 ? sys::memorytype_unified
               : is_host              ? sys::memorytype_host
                                      : sys::memorytype_device;
    }

    std::string contents() const {
        std::vector<unsigned char> bytes(buffer_bytes);
        transfer(bytes, false);
        return digest(bytes);
    }

    void transfer(std::vector<unsigned char>& bytes, bool inwards) const {
        sys::Memcpy3d copy{};
        copy.srcMemoryType = copy.dstMemoryType = sys::memorytype_unified;
        if (array)
            (inwards ? copy.dstMemoryType : copy.srcMemoryType) = sys::memorytype_array;
        (inwards ? copy.dstArray : copy.srcArray) = array;
        (inwards ? copy.dstDevice : copy.srcDevice) = start;
        (inwards ? copy.srcDevice : copy.dstDevice) = address(bytes.data());
        copy.srcPitch = copy.dstPitch = copy.srcHeight = copy.dstHeight = array_side;
        copy.WidthInBytes = copy.Height = copy.Depth = array_side;
        MUST(CtxSynchronize());
        MUST(Memcpy3D_v2(&copy));
        MUST(CtxSynchronize());
    }

    Kind kind = Kind::device;
    sys::Deviceptr start = 0;
    sys::Array array = nullptr;
};

// Pitches, heights and arrays may be too small, but no copy can run off linear memory.
template <class Copy>
std::string random_copy(Rig& rig, Random& random) {
    const Buffer from(rig, random, true), to(rig, random, true);
    const auto offset = [&] { return random.often_zero(5); };
    Copy copy{};
    copy.WidthInBytes = random.below(15);
    copy.Height = 1 + random.often_zero(8);
    copy.srcMemoryType = from.type(random);
    copy.dstMemoryType = to.type(random);
    copy.srcHost = pointer(copy.srcDevice = from.start);
    copy.dstHost = pointer(copy.dstDevice = to.start);
    copy.srcArray = from.array;
    copy.dstArray = to.array;
    for (std::size_t* each : {&copy.srcXInBytes, &copy.srcY, &copy.dstXInBytes, &copy.dstY})
        *each = offset();
    for (std::size_t* pitch : {&copy.srcPitch, &copy.dstPitch})
        *pitch = random.below(8) == 0 ? 0 : 8 + random.below(17);
    const bool blocks = random.below(2) != 0;
    sys::Result result{};
    if constexpr (std::is_same_v<Copy, sys::Memcpy3d>) {
        copy.Depth = 1 + random.often_zero(6);
        for (std::size_t* z : {&copy.srcZ, &copy.dstZ})
            *z = offset();
        for (std::size_t* height : {&copy.srcHeight, &copy.dstHeight})
            *height = random.below(8) == 0 ? 0 : 4 + random.below(11);
        result = blocks ? cu().Memcpy3D_v2(&copy) : cu().Memcpy3DAsync_v2(&copy, rig.stream);
    } else {
        result = blocks ? cu().Memcpy2D_v2(&copy) : cu().Memcpy2DAsync_v2(&copy, rig.stream);
    }
    return result ? std::to_string(result) : to.contents();
}

std::string random_fill(Rig& rig, Random& random) {
    const Buffer to(rig, random, false);
    const sys::Deviceptr start = to.start + (random.below(4) == 0 ? random.below(4) : 4 * random.below(8));
    const std::size_t pitch = random.below(4) == 0 ? random.below(80) : 4 * random.below(32), width = random.below(12),
                      height = random.below(5), element = random.below(3);
    const auto value = static_cast<unsigned>(random());
    const sys::Result result =
        element == 0   ? cu().MemsetD2D8_v2(start, pitch, static_cast<unsigned char>(value), width, height)
        : element == 1 ? cu().MemsetD2D16_v2(start, pitch, static_cast<unsigned short>(value), width, height)
                       : cu().MemsetD2D32Async(start, pitch, value, width, height, rig.stream);
    return result ? std::to_string(result) : to.contents();
}

std::string end_capture(sys::Stream stream) {
    sys::Graph graph = nullptr;
    if (const sys::Result result = cu().StreamEndCapture(stream, &graph))
        return std::to_string(result);
    std::size_t nodes = 0, edges = 0;
    MUST(GraphGetNodes(graph, nullptr, &nodes));
    MUST(GraphGetEdges(graph, nullptr, nullptr, &edges));
    MUST(GraphDestroy(graph));
    return std::to_string(nodes) + "n" + std::to_string(edges) + "e";
}

// A word is a call, its stream and any event, with what it gave if that was not success.
std::string random_capture(Rig& rig, Random& random) {
    const sys::Stream streams[] = {Rig::new_stream(), Rig::new_stream(), Rig::new_stream()};
    const sys::Event events[] = {Rig::new_event(), Rig::new_event()};
    Answer answer;
    MUST(StreamBeginCapture_v2(streams[0], sys::stream_capture_mode_relaxed));
    for (int step = 0; step < 14; ++step) {
        const std::size_t s = random.often_zero(3), e = random.below(2), action = random.below(20);
        const auto note = [&](const char* call, bool has_event, int result) {
            answer << call + std::to_string(s) + (has_event ? std::string(1, "xy"[e]) : "") +
                          (result ? "=" + std::to_string(result) : "");
        };
        sys::StreamCaptureStatus status{};
        if (action < 5)
            note("launch", false, rig.launch(streams[s]));
        else if (action < 10)
            note("record", true, cu().EventRecord(events[e], streams[s]));
        else if (action < 15)
            note("wait", true, cu().StreamWaitEvent(streams[s], events[e], 0));
        else if (action < 16)
            note("begin", false, cu().StreamBeginCapture_v2(streams[s], sys::stream_capture_mode_relaxed));
        else if (action < 17)
            answer << "end" + std::to_string(s) + "=" + end_capture(streams[s]);
        else if (action < 18)
            note("synchronize", true, cu().EventSynchronize(events[e]));
        else if (cu().StreamIsCapturing(streams[s], &status) == sys::success)
            note("status", false, status);
    }
    for (int round = 0; round < 2; ++round)
        for (std::size_t s = 0; s < std::size(streams); ++s)
            if (const std::string ended = end_capture(streams[s]); ended != "401")
                answer << "end" + std::to_string(s) + "=" + ended;
    MUST(CtxSynchronize());
    return answer;
}

Question series(const char* name, unsigned seed, int cases, std::string (*one)(Rig&, Random&)) {
    return {name + std::to_string(seed), [=](Rig& rig) -> std::string {
                Random random(seed);
                Answer answer;
                for (int i = 0; i < cases; ++i)
                    answer << one(rig, random);
                return answer;
            }};
}

} // namespace

Questions seeded_questions() {
    Questions questions;
    for (unsigned seed = 0; seed < 30; ++seed)
        questions.push_back(series("3D copies ", seed, 12, random_copy<sys::Memcpy3d>));
    for (unsigned seed = 0; seed < 20; ++seed)
        questions.push_back(series("2D copies ", seed, 12, random_copy<sys::Memcpy2d>));
    for (unsigned seed = 0; seed < 15; ++seed)
        questions.push_back(series("fills ", seed, 12, random_fill));
    for (unsigned seed = 0; seed < 200; ++seed)
        questions.push_back(series("capture ", seed, 1, random_capture));
    return questions;
}

} // namespace differential
