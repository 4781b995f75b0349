// CUB's algorithms for blocks of 128 threads and for warps. The last tile is always partial.
#include "common.cuh"

#include <cub/agent/single_pass_scan_operators.cuh>
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_merge_sort.cuh>

constexpr int threads = 128, each = 3, tile = threads * each;
using Load = cub::BlockLoad<int, threads, each, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
using Store = cub::BlockStore<int, threads, each, cub::BLOCK_STORE_TRANSPOSE>;

struct Add {
    __device__ int operator()(int a, int b) const { return a + b; }
};
struct Larger {
    __device__ double operator()(double a, double b) const { return a > b ? a : b; }
};
struct Less {
    __device__ bool operator()(int a, int b) const { return a < b; }
};

/// Loads a block's tile, gives it to `work` with storage for `Algorithm`, and stores it.
template <class Algorithm, class Work>
__device__ void with_tile(const int* in, int* out, int n, int padding, Work work) {
    __shared__ union {
        Load::TempStorage load;
        typename Algorithm::TempStorage algorithm;
        Store::TempStorage store;
    } storage;
    const int start = blockIdx.x * tile, valid = min(n - start, tile);
    int items[each];
    Load(storage.load).Load(in + start, items, valid, padding);
    __syncthreads();
    work(Algorithm(storage.algorithm), items, valid);
    __syncthreads();
    Store(storage.store).Store(out + start, items, valid);
}

using Tiles = cub::ScanTileState<int>;

__device__ Tiles tiles_in(int* zeros) {
    Tiles tiles;
    tiles.d_tile_descriptors = reinterpret_cast<decltype(tiles.d_tile_descriptors)>(zeros);
    return tiles;
}

KERNEL(prepare_scan) {
    tiles_in(zeros).InitializeStatus((n + tile - 1) / tile);
}

// Each block looks back at those before it.
KERNEL(scan) {
    using Scan = cub::BlockScan<int, threads, cub::BLOCK_SCAN_WARP_SCANS>;
    using LookBack = cub::TilePrefixCallbackOp<int, Add, Tiles>;
    __shared__ LookBack::TempStorage storage;
    with_tile<Scan>(in, out, n, 0, [&](Scan scan, int(&items)[each], int) {
        Tiles tiles = tiles_in(zeros);
        if (blockIdx.x == 0) {
            int total;
            scan.InclusiveScan(items, items, Add{}, total);
            if (threadIdx.x == 0)
                tiles.SetInclusive(0, total);
        } else {
            LookBack look_back(tiles, storage, Add{}, blockIdx.x);
            scan.InclusiveScan(items, items, Add{}, look_back);
        }
    });
}

KERNEL(scan_tiles) {
    using Scan = cub::BlockScan<int, threads, cub::BLOCK_SCAN_RAKING_MEMOIZE>;
    with_tile<Scan>(in, out, n, 0, [](Scan scan, int(&items)[each], int) { scan.InclusiveSum(items, items); });
}

KERNEL(radix_sort) {
    using Sort = cub::BlockRadixSort<int, threads, each>;
    with_tile<Sort>(in, out, n, 1023, [](Sort sort, int(&items)[each], int) { sort.Sort(items, 0, 10); });
}

KERNEL(merge_sort) {
    using Sort = cub::BlockMergeSort<int, threads, each>;
    with_tile<Sort>(in, out, n, 0,
                    [](Sort sort, int(&items)[each], int valid) { sort.Sort(items, Less{}, valid, 1023); });
}

KERNEL(flag_rises) {
    using Flags = cub::BlockDiscontinuity<int, threads>;
    with_tile<Flags>(in, out, n, 0, [](Flags flags, int(&items)[each], int) {
        int heads[each];
        flags.FlagHeads(heads, items, Less{});
        for (int i = 0; i < each; ++i)
            items[i] = heads[i];
    });
}

template <cub::BlockReduceAlgorithm algorithm>
__device__ int largest_by(const int* in, int n) {
    using Reduce = cub::BlockReduce<double, threads, algorithm>;
    __shared__ typename Reduce::TempStorage storage;
    return Reduce(storage).Reduce(threadIdx.x < n ? in[threadIdx.x] : 1e9, Larger{}, n);
}

KERNEL(largest) {
    const int raked = largest_by<cub::BLOCK_REDUCE_RAKING>(in, n);
    const int shuffled = largest_by<cub::BLOCK_REDUCE_WARP_REDUCTIONS>(in, n);
    if (threadIdx.x == 0) {
        out[0] = raked;
        out[1] = shuffled;
    }
}

KERNEL(count_sixteens) {
    using Histogram = cub::BlockHistogram<int, threads, 1, 16, cub::BLOCK_HISTO_ATOMIC>;
    __shared__ Histogram::TempStorage storage;
    __shared__ int bins[16];
    int items[] = {in[threadIdx.x] % 16};
    Histogram(storage).Histogram(items, bins);
    __syncthreads();
    if (threadIdx.x < 16)
        out[threadIdx.x] = bins[threadIdx.x];
}

KERNEL(sort_by_eights) {
    using Sort = cub::WarpMergeSort<int, 1, 8>;
    __shared__ Sort::TempStorage storage[threads / 8];
    int items[] = {in[threadIdx.x]};
    Sort(storage[threadIdx.x / 8]).Sort(items, Less{});
    out[threadIdx.x] = items[0];
}

// A width that is no power of two goes through shared memory.
KERNEL(scan_seven) {
    using Scan = cub::WarpScan<int, 7>;
    using Reduce = cub::WarpReduce<int, 7>;
    __shared__ Scan::TempStorage for_scan;
    __shared__ Reduce::TempStorage for_sum;
    if (threadIdx.x >= 7)
        return;
    Scan(for_scan).InclusiveScan(in[threadIdx.x], out[threadIdx.x], Add{});
    if (const int sum = Reduce(for_sum).Sum(in[threadIdx.x], 5); threadIdx.x == 0)
        out[7] = sum;
}
