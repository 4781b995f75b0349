/* The only way to zstd and LZ4, whose own names are hidden from the rest: see Decompressors.cmake. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Each gives the size that came out, which is negative if the bytes are damaged. */
int latecu_unpack_zstd(const char* packed, int packed_size, char* room, int room_size);
int latecu_unpack_lz4(const char* packed, int packed_size, char* room, int room_size);

#ifdef __cplusplus
}
#endif
