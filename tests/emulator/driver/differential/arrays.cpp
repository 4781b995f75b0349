// Batches of 3D copies, and textures that see an array through a resource view.
#include "question.hpp"

namespace differential {
namespace {

using namespace latecu::sys;

Array new_array(const Array3dDescriptor& shape) {
    return make(cu().Array3DCreate_v2, &shape);
}

Memcpy3DOperand in_memory(Deviceptr start, std::size_t row_length = 0, std::size_t layer_height = 0) {
    Memcpy3DOperand operand{memcpy_operand_type_pointer, {}};
    operand.op.ptr = {start, row_length, layer_height, {}};
    return operand;
}

Memcpy3DOperand in_array(Array array, Offset3D offset = {}) {
    Memcpy3DOperand operand{memcpy_operand_type_array, {}};
    operand.op.array = {array, offset};
    return operand;
}

Memcpy3dBatchOp copy_of(Memcpy3DOperand from, Memcpy3DOperand to, Extent3D extent = {2, 2, 2}) {
    return {from, to, extent, memcpy_src_access_order_stream, 0};
}

std::string batch_through_array(Rig& rig) {
    const Array array = new_array({4, 4, 4, ad_format_unsigned_int16, 1, 0});
    const Deviceptr source = rig.allocate(Kind::pageable), result = rig.allocate(Kind::pinned);
    for (std::uint16_t i = 0; i < 64; ++i)
        pointer<std::uint16_t>(source)[i] = i;
    Memcpy3dBatchOp in[] = {copy_of(in_memory(source, 3, 5), in_array(array, {1, 1, 1})),
                            copy_of(in_memory(source, 4, 3), in_memory(result + 16))};
    in[0].srcAccessOrder = memcpy_src_access_order_during_api_call;
    Memcpy3dBatchOp out = copy_of(in_array(array, {1, 1, 1}), in_memory(result));
    Answer answer;
    answer << cu().Memcpy3DBatchAsync_v2(2, in, 0, rig.stream)
           << cu().Memcpy3DBatchAsync(1, &out, unread, 0, rig.stream) << cu().StreamSynchronize(rig.stream);
    for (int i = 0; i < 12; ++i)
        answer << pointer<std::uint16_t>(result)[i];
    return answer;
}

std::string bad_batches(Rig& rig) {
    const Array bytes = Rig::new_array(4, 4, 4), words = new_array({4, 4, 4, ad_format_float, 1, 0});
    const Memcpy3DOperand from = in_memory(rig.words), to = in_memory(rig.words + 2048);
    Memcpy3dBatchOp good = copy_of(from, to);
    Answer answer;
    for (const Memcpy3dBatchOp& bad :
         {copy_of(from, to, {0, 1, 1}), copy_of(from, to, {1, 1, 0}), copy_of(in_memory(rig.words, 1), to),
          copy_of(in_memory(rig.words, 0, 1), to), copy_of(from, to, {4096, 1, 1}),
          copy_of(in_array(bytes), in_array(words)), copy_of(in_array(bytes, {3, 0, 0}), to),
          Memcpy3dBatchOp{from, to, {1, 1, 1}, {}, 0},
          Memcpy3dBatchOp{from, to, {1, 1, 1}, memcpy_src_access_order_any, 2}}) {
        Memcpy3dBatchOp batch[] = {good, bad};
        std::size_t failed = 9;
        const Result result = cu().Memcpy3DBatchAsync(2, batch, &failed, 0, rig.stream);
        answer << std::to_string(result) + '/' + std::to_string(static_cast<std::ptrdiff_t>(failed));
    }
    return answer;
}

std::string bad_batch_calls(Rig& rig) {
    Memcpy3dBatchOp good = copy_of(in_memory(rig.words), in_memory(rig.words + 2048));
    Answer answer;
    answer << cu().Memcpy3DBatchAsync_v2(0, &good, 0, rig.stream) << cu().Memcpy3DBatchAsync_v2(1, &good, 1, rig.stream)
           << cu().Memcpy3DBatchAsync_v2(1, &good, 0, nullptr);
    MUST(StreamBeginCapture_v2(rig.stream, stream_capture_mode_relaxed));
    return answer << cu().Memcpy3DBatchAsync_v2(1, &good, 0, rig.stream) << cu().StreamEndCapture(rig.stream, unread);
}

// Each kernel stores the four channels at (0, 0), of one level or of one layer.
constexpr const char* view_ptx = R"(
.version 7.0
.target sm_52
.address_size 64
.visible .entry plain(.param .u64 words, .param .u64 texture, .param .f32 level) {
    .reg .b64 %out, %t; .reg .b32 %r<4>; .reg .f32 %zero, %level;
    ld.param.u64 %out, [words]; ld.param.u64 %t, [texture]; ld.param.f32 %level, [level];
    mov.f32 %zero, 0f00000000;
    tex.level.2d.v4.u32.f32 {%r0, %r1, %r2, %r3}, [%t, {%zero, %zero}], %level;
    st.v4.u32 [%out], {%r0, %r1, %r2, %r3};
    ret;
}
.visible .entry layered(.param .u64 words, .param .u64 texture, .param .u32 layer) {
    .reg .b64 %out, %t; .reg .b32 %r<4>, %layer; .reg .f32 %zero;
    ld.param.u64 %out, [words]; ld.param.u64 %t, [texture]; ld.param.u32 %layer, [layer];
    mov.f32 %zero, 0f00000000;
    tex.a2d.v4.u32.f32 {%r0, %r1, %r2, %r3}, [%t, {%layer, %zero, %zero, %zero}];
    st.v4.u32 [%out], {%r0, %r1, %r2, %r3};
    ret;
}
.visible .entry cubes(.param .u64 words, .param .u64 texture, .param .u32 layer) {
    .reg .b64 %out, %t; .reg .b32 %r<4>, %layer; .reg .f32 %one, %near;
    ld.param.u64 %out, [words]; ld.param.u64 %t, [texture]; ld.param.u32 %layer, [layer];
    mov.f32 %one, 1.0; mov.f32 %near, 0.99;
    tex.acube.v4.u32.f32 {%r0, %r1, %r2, %r3}, [%t, {%layer, %one, %near, %near}];
    st.v4.u32 [%out], {%r0, %r1, %r2, %r3};
    ret;
}
)";

// Writes the first element of a layer of an array of words.
void put(Array array, unsigned word, std::size_t layer = 0) {
    Memcpy3d copy{};
    copy.srcMemoryType = memorytype_host;
    copy.srcHost = &word;
    copy.dstMemoryType = memorytype_array;
    copy.dstArray = array;
    copy.dstZ = layer;
    copy.WidthInBytes = 4;
    copy.Height = copy.Depth = 1;
    MUST(Memcpy3D_v2(&copy));
    MUST(CtxSynchronize());
}

ResourceDesc resource_of(Array array) {
    ResourceDesc resource{resource_type_array, {}, 0};
    resource.res.array.hArray = array;
    return resource;
}

ResourceDesc four_levels() {
    const Array3dDescriptor shape{8, 8, 0, ad_format_unsigned_int32, 1, 0};
    ResourceDesc resource{resource_type_mipmapped_array, {}, 0};
    resource.res.mipmap.hMipmappedArray = make(cu().MipmappedArrayCreate, &shape, 4);
    for (unsigned level = 0; level < 4; ++level)
        put(make(cu().MipmappedArrayGetLevel, resource.res.mipmap.hMipmappedArray, level), level + 1);
    return resource;
}

ResourceDesc four_layers() {
    const Array array = new_array({8, 8, 4, ad_format_unsigned_int32, 1, array3d_layered});
    for (unsigned layer = 0; layer < 4; ++layer)
        put(array, layer + 1, layer);
    return resource_of(array);
}

Result create(TexObject* out, const ResourceDesc& resource, const ResourceViewDesc& view) {
    TextureDesc settings{};
    settings.flags = trsf_read_as_integer;
    settings.maxMipmapLevelClamp = 9;
    return cu().TexObjectCreate(out, &resource, &settings, &view);
}

template <class Where>
std::string fetch(Rig& rig, const ResourceDesc& resource, const ResourceViewDesc& view, std::vector<Where> places,
                  unsigned channels = 1, const char* name = std::is_same_v<Where, float> ? "plain" : "layered") {
    TexObject texture = 0;
    if (const Result result = create(&texture, resource, view))
        return "error " + std::to_string(result);
    const Function kernel = make(cu().ModuleGetFunction, Rig::new_module(view_ptx), name);
    std::string read;
    for (Where place : places) {
        void* arguments[] = {&rig.words, &texture, &place};
        MUST(LaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, rig.stream, arguments, nullptr));
        for (unsigned channel = 0; channel < channels; ++channel)
            read += (read.empty() ? "" : ",") + std::to_string(Rig::read_word(rig.words + 4 * channel));
    }
    return read;
}

std::string view_formats(Rig& rig) {
    const Array array = new_array({8, 8, 0, ad_format_unsigned_int32, 1, 0});
    put(array, 0x3C008102);
    Answer answer;
    for (int format = 0; format <= res_view_format_float_4x32; ++format)
        answer << fetch<float>(rig, resource_of(array), {static_cast<ResourceViewFormat>(format), 8, 8}, {0}, 2);
    return answer << create(unread, resource_of(array), {res_view_format_unsigned_bc1, 32, 32})
                  << create(unread, resource_of(array), {static_cast<ResourceViewFormat>(99), 8, 8});
}

std::string view_ranges(Rig& rig) {
    const ResourceDesc levels = four_levels(), layers = four_layers();
    constexpr ResourceViewFormat same = res_view_format_uint_1x32;
    Answer answer;
    for (const auto& [first, last] : {std::pair{0U, 0U}, {0U, 3U}, {1U, 2U}, {2U, 2U}, {2U, 1U}, {0U, 4U}})
        answer << "|" << fetch<float>(rig, levels, {same, 8, 8, 0, first, last}, {0, 1, 3})
               << fetch<unsigned>(rig, layers, {same, 8, 8, 4, 0, 0, first, last}, {0, 1, 3});
    return answer << fetch<float>(rig, levels, {same, 8, 8, 0, 4, 4}, {0});
}

std::string view_of_cubes(Rig& rig) {
    const Array array = new_array({8, 8, 18, ad_format_unsigned_int32, 1, array3d_layered | array3d_cubemap});
    for (unsigned face = 0; face < 18; ++face)
        put(array, face + 1, face);
    Answer answer;
    for (const auto& [first, last] : {std::pair{0U, 0U}, {1U, 2U}, {0U, 17U}, {6U, 11U}})
        answer << fetch<unsigned>(rig, resource_of(array), {res_view_format_uint_1x32, 8, 8, 18, 0, 0, first, last},
                                  {0, 1}, 1, "cubes");
    return answer;
}

std::string bad_views(Rig& rig) {
    const ResourceDesc array = resource_of(new_array({8, 8, 0, ad_format_unsigned_int32, 1, 0}));
    constexpr ResourceViewFormat same = res_view_format_uint_1x32;
    Answer answer;
    for (const ResourceViewDesc& view : {ResourceViewDesc{},
                                         {same, 4, 8},
                                         {same, 16, 8},
                                         {same, 8, 0},
                                         {same, 8, 8, 1},
                                         {same, 8, 8, 0, 0, 1},
                                         {same, 8, 8, 0, 1, 1},
                                         {same, 8, 8, 0, 0, 0, 0, 1},
                                         {same, 8, 8, 0, 0, 0, 1, 1},
                                         {same, 8, 8, 0, 0, 0, 0, 0, {1}}})
        answer << create(unread, array, view);
    ResourceDesc linear{resource_type_linear, {}, 0};
    linear.res.linear = {rig.words, ad_format_unsigned_int32, 1, 32};
    return answer << create(unread, linear, {same, 8}) << create(unread, four_layers(), {same, 8, 8, 0, 0, 0, 1, 2})
                  << create(unread, four_layers(), {same, 8, 8, 2, 0, 0, 1, 2})
                  << create(unread, four_levels(), {same, 4, 4, 0, 1, 2});
}

std::string read_view_back(Rig&) {
    Answer answer;
    for (const ResourceViewFormat format : {res_view_format_none, res_view_format_sint_2x16}) {
        TexObject texture = 0;
        ResourceViewDesc read{};
        answer << create(&texture, four_levels(), {format, 8, 8, 0, 1, 2})
               << cu().TexObjectGetResourceViewDesc(&read, texture) << read.format << std::to_string(read.width)
               << read.firstMipmapLevel << read.lastMipmapLevel;
    }
    return answer;
}

} // namespace

Questions array_questions() {
    return {{"a batch of 3D copies", batch_through_array},
            {"bad batches of 3D copies", bad_batches},
            {"bad calls for a batch of 3D copies", bad_batch_calls},
            {"a view of some cubemaps", view_of_cubes},
            {"a view in each format", view_formats},
            {"a view of some levels or layers", view_ranges},
            {"bad views", bad_views},
            {"reading a view back", read_view_back}};
}

} // namespace differential
