#include "decompress.h"

#include <lz4.h>
#include <zstd.h>

int latecu_unpack_zstd(const char* packed, int packed_size, char* room, int room_size) {
    const size_t size = ZSTD_decompress(room, (size_t)room_size, packed, (size_t)packed_size);
    return ZSTD_isError(size) ? -1 : (int)size;
}

int latecu_unpack_lz4(const char* packed, int packed_size, char* room, int room_size) {
    return LZ4_decompress_safe(packed, room, packed_size, room_size);
}
