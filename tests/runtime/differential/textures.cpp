// Arrays, their formats, and texture and surface objects.
#include "trials.hpp"

#include <bit>

namespace differential {
namespace {

constexpr cudaChannelFormatKind signed_kind = cudaChannelFormatKindSigned,
                                unsigned_kind = cudaChannelFormatKindUnsigned, float_kind = cudaChannelFormatKindFloat;

cudaMipmappedArray_t new_mipmap(unsigned flags = 0) {
    return make(cudaMallocMipmappedArray, &word_texel, cudaExtent{256, 256, 0}, 3, flags);
}

cudaResourceDesc* resource_of(cudaArray_t source) {
    return kept<cudaResourceDesc>({cudaResourceTypeArray, {{source}}});
}

cudaResourceDesc* linear_resource(cudaChannelFormatDesc texel = word_texel) {
    cudaResourceDesc* const resource = kept<cudaResourceDesc>({cudaResourceTypeLinear});
    resource->res.linear = {device_memory(), texel, 1024};
    return resource;
}

cudaResourceDesc* pitched_resource() {
    cudaResourceDesc* const resource = kept<cudaResourceDesc>({cudaResourceTypePitch2D});
    resource->res.pitch2D = {device_memory(), word_texel, 16, 4, pitch};
    return resource;
}

cudaResourceViewDesc* view(cudaResourceViewFormat format = cudaResViewFormatUnsignedInt1) {
    return kept<cudaResourceViewDesc>({format, 32, 8});
}

cudaTextureObject_t new_texture(const cudaResourceViewDesc* seen_as = nullptr) {
    return make(cudaCreateTextureObject, resource_of(array()), unread, seen_as);
}

cudaSurfaceObject_t new_surface() {
    return make(cudaCreateSurfaceObject, resource_of(array()));
}

std::string text_of(const cudaChannelFormatDesc& texel) {
    return std::to_string(texel.x) + '/' + std::to_string(texel.y) + '/' + std::to_string(texel.z) + '/' +
           std::to_string(texel.w) + '/' + std::to_string(texel.f);
}

/// Gives each layout of channels that an array of the kind can have, as it is read back, and the codes of the rest.
void ask_for_formats(Answer& answer, cudaChannelFormatKind kind) {
    const cudaChannelFormatDesc layouts[] = {{8},
                                             {8, 8},
                                             {8, 8, 8},
                                             {8, 8, 8, 8},
                                             {16},
                                             {16, 16},
                                             {16, 16, 16},
                                             {16, 16, 16, 16},
                                             {32},
                                             {32, 32},
                                             {32, 32, 32},
                                             {32, 32, 32, 32},
                                             {10, 10, 10, 2},
                                             {8, 16},
                                             {0, 8},
                                             {64},
                                             {}};
    for (cudaChannelFormatDesc texel : layouts) {
        texel.f = kind;
        cudaArray_t made = nullptr;
        const cudaError_t code = cudaMallocArray(&made, &texel, 16, 16, 0);
        answer << (code == cudaSuccess ? text_of(make(cudaGetChannelDesc, made)) : std::to_string(code));
        cudaFreeArray(made);
    }
}

void ask_for_shapes(Answer& answer) {
    for (const unsigned flags : {0, cudaArrayLayered, cudaArrayCubemap, cudaArrayCubemap | cudaArrayLayered}) {
        for (const cudaExtent extent :
             {cudaExtent{8, 0, 0}, {8, 8, 0}, {8, 0, 6}, {8, 8, 6}, {8, 4, 6}, {8, 8, 12}, {0, 0, 0}})
            answer << cudaMalloc3DArray(unread, &word_texel, extent, flags);
        answer << std::to_string(cudaMallocArray(unread, &word_texel, 8, 8, flags)) + ',';
    }
    cudaExtent extent{};
    unsigned flags = 0;
    answer << cudaArrayGetInfo(nullptr, &extent, &flags, array()) << extent.width << extent.height << extent.depth
           << flags << cudaArrayGetInfo(nullptr, &extent, nullptr, make(cudaGetMipmappedArrayLevel, new_mipmap(), 2))
           << extent.width;
}

/// With each way of reading and of filtering: the code, and the way of reading as it is read back.
void ask_for_modes(Answer& answer, const cudaResourceDesc* resource, const cudaResourceViewDesc* seen_as = nullptr) {
    for (const cudaTextureReadMode read : {cudaReadModeElementType, cudaReadModeNormalizedFloat}) {
        for (const cudaTextureFilterMode filter : {cudaFilterModePoint, cudaFilterModeLinear}) {
            const cudaTextureDesc settings{.filterMode = filter, .readMode = read};
            cudaTextureObject_t texture = 0;
            const cudaError_t code = cudaCreateTextureObject(&texture, resource, &settings, seen_as);
            answer << code;
            if (code == cudaSuccess)
                answer << "as" << make(cudaGetTextureObjectTextureDesc, texture).readMode;
        }
    }
}

void ask_for_settings(Answer& answer) {
    const cudaTextureDesc given{{cudaAddressModeBorder, cudaAddressModeMirror, cudaAddressModeClamp},
                                cudaFilterModeLinear,
                                cudaReadModeNormalizedFloat,
                                1,
                                {1, 0, 1, 0},
                                1,
                                4,
                                cudaFilterModeLinear,
                                1,
                                2,
                                3,
                                1};
    const cudaResourceDesc* const resource = resource_of(new_array({8, 8, 8, 8, unsigned_kind}));
    const cudaTextureDesc found =
        make(cudaGetTextureObjectTextureDesc, make(cudaCreateTextureObject, resource, &given, nullptr));
    answer << found.addressMode[0] << found.addressMode[1] << found.addressMode[2] << found.filterMode << found.readMode
           << found.sRGB << found.normalizedCoords << found.maxAnisotropy << found.mipmapFilterMode
           << found.disableTrilinearOptimization << found.seamlessCubemap;
    for (const float value : {found.borderColor[2], found.mipmapLevelBias, found.maxMipmapLevelClamp})
        answer << static_cast<int>(value);
}

void ask_for_resources(Answer& answer) {
    const auto read_back = [](const cudaResourceDesc* resource) {
        return make(cudaGetTextureObjectResourceDesc, make(cudaCreateTextureObject, resource, unread, nullptr));
    };
    const auto linear = read_back(linear_resource()).res.linear;
    const auto pitched = read_back(pitched_resource()).res.pitch2D;
    answer << (linear.devPtr == device_memory()) << text_of(linear.desc) << linear.sizeInBytes << text_of(pitched.desc)
           << pitched.width << pitched.height << pitched.pitchInBytes
           << (read_back(resource_of(array())).res.array.array == array())
           << (make(cudaGetSurfaceObjectResourceDesc, new_surface()).res.array.array == array());
    for (const cudaResourceDesc* const bad :
         {resource_of(nullptr), linear_resource({7}), kept<cudaResourceDesc>({std::bit_cast<cudaResourceType>(7)})})
        answer << cudaCreateTextureObject(unread, bad, unread, nullptr) << cudaCreateSurfaceObject(unread, bad);
    answer << cudaCreateSurfaceObject(unread, linear_resource());
}

} // namespace

void add_texture_questions(Questions& questions) {
    ASK(cudaMallocArray, unread, &word_texel, 32, 8, 0);
    ASK(cudaMalloc3DArray, unread, &word_texel, cudaExtent{8, 8, 2}, 0);
    ASK(cudaMallocMipmappedArray, unread, &word_texel, cudaExtent{8, 8, 0}, 2, 0);
    ASK(cudaFreeArray, new_array());
    ASK(cudaFreeMipmappedArray, new_mipmap());
    ASK(cudaGetMipmappedArrayLevel, unread, new_mipmap(), 1);
    ASK(cudaArrayGetInfo, unread, unread, unread, array());
    ASK(cudaGetChannelDesc, unread, array());
    ASK(cudaArrayGetPlane, unread, array(), 0);
    ASK(cudaArrayGetMemoryRequirements, unread, new_array(word_texel, {256, 256}, cudaArrayDeferredMapping), 0);
    ASK(cudaArrayGetSparseProperties, unread, new_array(word_texel, {256, 256}, cudaArraySparse));
    ASK(cudaMipmappedArrayGetMemoryRequirements, unread, new_mipmap(cudaArrayDeferredMapping), 0);
    ASK(cudaMipmappedArrayGetSparseProperties, unread, new_mipmap(cudaArraySparse));
    ASK(cudaDeviceGetTexture1DLinearMaxWidth, unread, &word_texel, 0);

    ASK(cudaCreateTextureObject, unread, resource_of(array()), unread, nullptr);
    ASK(cudaDestroyTextureObject, new_texture());
    ASK(cudaGetTextureObjectResourceDesc, unread, new_texture());
    ASK(cudaGetTextureObjectTextureDesc, unread, new_texture());
    ASK(cudaGetTextureObjectResourceViewDesc, unread, new_texture(view()));
    ASK(cudaCreateSurfaceObject, unread, resource_of(array()));
    ASK(cudaDestroySurfaceObject, new_surface());
    ASK(cudaGetSurfaceObjectResourceDesc, unread, new_surface());

    questions.add("cudaCreateChannelDesc",
                  [](Answer& answer) { answer << text_of(cudaCreateChannelDesc(1, 2, 3, 4, float_kind)); });
    for (int kind = 0; kind <= cudaChannelFormatKindUnsignedNormalized1010102 + 1; ++kind)
        questions.add("the formats of kind " + std::to_string(kind),
                      [=](Answer& answer) { ask_for_formats(answer, static_cast<cudaChannelFormatKind>(kind)); });
    questions.add("the shapes of arrays", ask_for_shapes);
    for (const cudaChannelFormatDesc texel : {cudaChannelFormatDesc{8, 0, 0, 0, unsigned_kind},
                                              {16, 16, 0, 0, signed_kind},
                                              word_texel,
                                              {16, 0, 0, 0, float_kind},
                                              {32, 0, 0, 0, float_kind},
                                              {8, 0, 0, 0, cudaChannelFormatKindUnsignedNormalized8X1},
                                              {8, 8, 8, 8, cudaChannelFormatKindUnsignedBlockCompressed1},
                                              {16, 16, 16, 0, cudaChannelFormatKindUnsignedBlockCompressed6H}})
        questions.add("the modes of an array of " + text_of(texel),
                      [=](Answer& answer) { ask_for_modes(answer, resource_of(new_array(texel))); });
    questions.add("the modes of linear memory", [](Answer& answer) { ask_for_modes(answer, linear_resource()); });
    for (const cudaResourceViewFormat format : {cudaResViewFormatUnsignedChar4, cudaResViewFormatFloat1})
        questions.add("the modes of words in view " + std::to_string(format),
                      [=](Answer& answer) { ask_for_modes(answer, resource_of(array()), view(format)); });
    questions.add("the modes of compressed blocks in a view", [](Answer& answer) {
        const cudaResourceViewDesc blocks{cudaResViewFormatUnsignedBlockCompressed1, 128, 32};
        ask_for_modes(answer, resource_of(new_array({32, 32, 0, 0, unsigned_kind})), &blocks);
    });
    questions.add("a texture's settings, read back", ask_for_settings);
    questions.add("a texture's resources, read back", ask_for_resources);
    questions.add("a texture's view, read back", [](Answer& answer) {
        const cudaResourceViewDesc found = make(cudaGetTextureObjectResourceViewDesc, new_texture(view()));
        answer << found.format << found.width << found.height;
    });
    questions.add("copies of compressed blocks", [](Answer& answer) {
        const cudaArray_t blocks = new_array({8, 8, 8, 8, cudaChannelFormatKindUnsignedBlockCompressed1}, {16, 16, 0});
        for (const std::size_t side : {4, 16, 17}) {
            const cudaMemcpy3DParms copy{.srcPtr = {pageable_memory(), 32, 0, 16},
                                         .dstArray = blocks,
                                         .extent = {side, side, 1},
                                         .kind = cudaMemcpyHostToDevice};
            answer << cudaMemcpy3D(&copy)
                   << cudaMemcpy2DToArray(blocks, 0, 0, pageable_memory(), 32, 32, side, cudaMemcpyHostToDevice);
        }
    });
}

} // namespace differential
