// Cooperative groups, and libcu++'s atomics, barriers and asynchronous copies.
#include "common.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

namespace cg = cooperative_groups;

KERNEL(scan_in_grid) {
    const cg::grid_group grid = cg::this_grid();
    const int i = grid.thread_rank();
    int sum = i < n ? in[i] : 0;
    for (int distance = 1; distance < n; distance *= 2) {
        zeros[i] = sum;
        grid.sync();
        sum += i >= distance ? zeros[i - distance] : 0;
        grid.sync();
    }
    if (i < n)
        out[i] = sum;
}

// A tile of 64 has scratch space of its own in shared memory.
KERNEL(sum_tiles) {
    __shared__ cg::block_tile_memory<128> scratch;
    const cg::thread_block block = cg::this_thread_block(scratch);
    const auto eight = cg::tiled_partition<8>(block);
    const auto sixty_four = cg::tiled_partition<64>(block);
    out[threadIdx.x] =
        cg::inclusive_scan(eight, in[threadIdx.x]) + cg::reduce(sixty_four, in[threadIdx.x], cg::plus<int>());
}

KERNEL(sum_alike) {
    const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    const cg::coalesced_group alike = cg::labeled_partition(warp, in[threadIdx.x] % 3);
    out[threadIdx.x] = cg::reduce(alike, in[threadIdx.x], cg::plus<int>());
}

KERNEL(keep_odd) {
    if (thread_in_grid() >= n || in[thread_in_grid()] % 2 == 0)
        return;
    const cg::coalesced_group active = cg::coalesced_threads();
    const int first = active.thread_rank() == 0 ? atomicAdd(zeros, active.size()) : 0;
    out[active.shfl(first, 0) + active.thread_rank()] = in[thread_in_grid()];
}

// Each block waits for the one before it.
KERNEL(scan_in_chain) {
    cuda::atomic_ref<int, cuda::thread_scope_device> turn(*zeros);
    if (threadIdx.x == 0) {
        while (turn.load(cuda::memory_order_acquire) != blockIdx.x) {
        }
        for (int i = thread_in_grid(); i < min(n, thread_in_grid() + 128); ++i)
            out[i] = (i == 0 ? 0 : out[i - 1]) + in[i];
        turn.fetch_add(1, cuda::memory_order_release);
    }
}

// Atomics narrower than a word are loops round a wider one.
KERNEL(count_in_bytes) {
    __shared__ unsigned char counts[16];
    if (threadIdx.x < 16)
        counts[threadIdx.x] = 0;
    __syncthreads();
    ++cuda::atomic_ref<unsigned char, cuda::thread_scope_block>(counts[in[threadIdx.x] % 16]);
    __syncthreads();
    if (threadIdx.x < 16)
        out[threadIdx.x] = counts[threadIdx.x];
}

// The word around each of these is partly outside its variable, or its block of the heap.
__device__ unsigned char lone_byte;
__device__ short three_shorts[3];

template <class T>
__device__ int count_threads_in(T& counter) {
    const cuda::atomic_ref<T, cuda::thread_scope_device> atomic(counter);
    if (threadIdx.x == 0)
        counter = 0;
    __syncthreads();
    ++atomic;
    __syncthreads();
    return atomic.load();
}

KERNEL(count_in_last_bytes) {
    unsigned char*& block = *reinterpret_cast<unsigned char**>(zeros);
    if (threadIdx.x == 0)
        block = static_cast<unsigned char*>(malloc(5));
    __syncthreads();
    out[threadIdx.x] = count_threads_in(lone_byte) + count_threads_in(three_shorts[2]) + count_threads_in(block[4]);
    __syncthreads();
    if (threadIdx.x == 0)
        free(block);
}

// Reverses each whole tile of 128. From compute_90 on, a copy that is aligned to 16 bytes is `cp.async.bulk`.
KERNEL(reverse_in_bulk) {
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ int4 tile[32];
    const cg::thread_block block = cg::this_thread_block();
    if (threadIdx.x == 0)
        init(&barrier, 128);
    block.sync();
    for (int start = 0; start + 128 <= n; start += 128) {
        cuda::memcpy_async(block, tile, reinterpret_cast<const int4*>(in + start), sizeof tile, barrier);
        barrier.arrive_and_wait();
        out[start + threadIdx.x] = reinterpret_cast<int*>(tile)[127 - threadIdx.x];
        barrier.arrive_and_wait();
    }
}

// The next three also reverse each whole tile of 128.

KERNEL(reverse_with_barrier) {
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ int tile[128];
    const cg::thread_block block = cg::this_thread_block();
    if (threadIdx.x == 0)
        init(&barrier, 128);
    block.sync();
    for (int start = 0; start + 128 <= n; start += 128) {
        cuda::memcpy_async(tile + threadIdx.x, in + start + threadIdx.x, sizeof(int), barrier);
        barrier.arrive_and_wait();
        out[start + threadIdx.x] = tile[127 - threadIdx.x];
        barrier.wait(barrier.arrive());
    }
}

KERNEL(reverse_with_pipeline) {
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    __shared__ int tiles[2][128];
    const cg::thread_block block = cg::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &state);
    for (int fetched = 0, used = 0; used < n / 128; ++used) {
        for (; fetched < min(n / 128, used + 2); ++fetched) {
            pipeline.producer_acquire();
            cuda::memcpy_async(block, tiles[fetched % 2], in + fetched * 128, sizeof tiles[0], pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        out[used * 128 + threadIdx.x] = tiles[used % 2][127 - threadIdx.x];
        pipeline.consumer_release();
    }
}

KERNEL(reverse_with_group) {
    __shared__ alignas(16) int tile[128];
    const cg::thread_block block = cg::this_thread_block();
    for (int start = 0; start + 128 <= n; start += 128) {
        cg::memcpy_async(block, tile, in + start, sizeof tile);
        cg::wait(block);
        out[start + threadIdx.x] = tile[127 - threadIdx.x];
        block.sync();
    }
}

// A histogram of 16 bins, of which each of a cluster's four blocks keeps four.
#if __CUDA_ARCH__ >= 900
KERNEL(count_in_cluster) {
    __shared__ int bins[4];
    const cg::cluster_group cluster = cg::this_cluster();
    if (threadIdx.x < 4)
        bins[threadIdx.x] = 0;
    cluster.sync();
    const int bin = in[cluster.thread_rank()] % 16;
    atomicAdd(cluster.map_shared_rank(bins, bin / 4) + bin % 4, 1);
    cluster.sync();
    // A tile of more than one warp works in the shared memory that is reserved before the block's variables.
    const int threads = cg::reduce(cg::tiled_partition<64>(cg::this_thread_block()), 1, cg::plus<int>());
    if (cluster.block_rank() == cluster.num_blocks() - 1 && threadIdx.x < 16) {
        const int* const theirs = cluster.map_shared_rank(bins, threadIdx.x / 4);
        out[4 * cluster.query_shared_rank(theirs) + threadIdx.x % 4] = theirs[threadIdx.x % 4] * threads / 64;
    }
    cluster.barrier_wait(cluster.barrier_arrive());
}
#endif
