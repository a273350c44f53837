// Cooperative groups within a block, with CUDA's names: the block, tiles of a warp, and the active threads.
// Barriers across the grid need a cooperative launch, which only a whole program makes.
#pragma once

#define PARLAB_INLINE __device__ __forceinline__

namespace cooperative_groups {
namespace details {
PARLAB_INLINE unsigned rank_in_block() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
PARLAB_INLINE unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
PARLAB_INLINE unsigned lane() { return rank_in_block() % 32; }

// The lanes of the caller's tile of `size` threads.
PARLAB_INLINE unsigned tile_mask(unsigned size) { return size == 32 ? ~0u : ((1u << size % 32) - 1) << (lane() & ~(size - 1)); }

// Shuffles a value of any size, a word at a time.
template <class T, class Shuffle> PARLAB_INLINE T by_words(T value, Shuffle shuffle) {
  if constexpr (sizeof(T) <= 2) {
    union Small { unsigned word; T value; PARLAB_INLINE Small() : word(0) {} } both;
    both.value = value;
    both.word = shuffle(both.word);
    return both.value;
  } else {
    union Large { unsigned words[(sizeof(T) + 3) / 4]; T value; PARLAB_INLINE Large() {} } both;
    both.value = value;
#pragma unroll
    for (unsigned& word : both.words) word = shuffle(word);
    return both.value;
  }
}
}  // namespace details

// Any group: some lanes of one warp or, with an empty mask, the block.
class thread_group {
 protected:
  unsigned mask;

 public:
  PARLAB_INLINE explicit thread_group(unsigned lanes) : mask(lanes) {}
  PARLAB_INLINE void sync() const {
    if (mask) __syncwarp(mask);
    else __syncthreads();
  }
  PARLAB_INLINE unsigned size() const { return mask ? __popc(mask) : details::block_size(); }
  PARLAB_INLINE unsigned num_threads() const { return size(); }
  PARLAB_INLINE unsigned thread_rank() const {
    return mask ? __popc(mask & ((1u << details::lane()) - 1)) : details::rank_in_block();
  }
};

class thread_block : public thread_group {
 public:
  PARLAB_INLINE thread_block() : thread_group(0) {}
  static PARLAB_INLINE void sync() { __syncthreads(); }
  static PARLAB_INLINE unsigned size() { return details::block_size(); }
  static PARLAB_INLINE unsigned num_threads() { return size(); }
  static PARLAB_INLINE unsigned thread_rank() { return details::rank_in_block(); }
  static PARLAB_INLINE dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
  static PARLAB_INLINE dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
  static PARLAB_INLINE dim3 dim_threads() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
  static PARLAB_INLINE dim3 group_dim() { return dim_threads(); }
};

class grid_group {
  typedef unsigned long long count;

 public:
  static PARLAB_INLINE count num_blocks() { return (count)gridDim.x * gridDim.y * gridDim.z; }
  static PARLAB_INLINE count block_rank() { return ((count)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
  static PARLAB_INLINE count size() { return num_blocks() * details::block_size(); }
  static PARLAB_INLINE count num_threads() { return size(); }
  static PARLAB_INLINE count thread_rank() { return block_rank() * details::block_size() + details::rank_in_block(); }
  static PARLAB_INLINE dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
  static PARLAB_INLINE dim3 block_index() { return thread_block::group_index(); }
#ifdef PARLAB_WITH_HOST
  // The blocks count their arrivals in a word that the launch provides, which never goes back to 0.
  static PARLAB_INLINE void sync() {
    unsigned high, low;
    asm("mov.u32 %0, %%envreg1; mov.u32 %1, %%envreg2;" : "=r"(high), "=r"(low));
    unsigned* arrivals = (unsigned*)((count)high << 32 | low);
    if (!arrivals) __trap();
    __syncthreads();
    if (details::rank_in_block() == 0) {
      __threadfence();
      count round = atomicAdd(arrivals, 1u) / num_blocks();
      while (atomicAdd(arrivals, 0u) / num_blocks() == round) {}
    }
    __syncthreads();
  }
#else
  template <class T = void> static PARLAB_INLINE void sync() {
    static_assert(sizeof(T*) == 0, "a barrier across the grid is not available: end the kernel and launch another");
  }
#endif
};

template <unsigned Size, class Parent = void> class thread_block_tile : public thread_group {
  static_assert(Size >= 1 && Size <= 32 && (Size & (Size - 1)) == 0, "a tile has 1, 2, 4, 8, 16 or 32 threads");
  unsigned parent_rank, parent_size;

 public:
  PARLAB_INLINE thread_block_tile(unsigned rank, unsigned size)
      : thread_group(details::tile_mask(Size)), parent_rank(rank), parent_size(size) {}
  static __device__ constexpr unsigned size() { return Size; }
  static __device__ constexpr unsigned num_threads() { return Size; }
  static PARLAB_INLINE unsigned thread_rank() { return details::rank_in_block() % Size; }
  PARLAB_INLINE unsigned meta_group_rank() const { return parent_rank / Size; }
  PARLAB_INLINE unsigned meta_group_size() const { return (parent_size + Size - 1) / Size; }
  PARLAB_INLINE void sync() const { __syncwarp(mask); }
  PARLAB_INLINE int any(int test) const { return __any_sync(mask, test); }
  PARLAB_INLINE int all(int test) const { return __all_sync(mask, test); }
  PARLAB_INLINE unsigned ballot(int test) const { return (__ballot_sync(mask, test) & mask) >> (details::lane() & ~(Size - 1)); }
#define PARLAB_TILE_SHUFFLE(NAME)                                                                            \
  template <class T> PARLAB_INLINE T NAME(T value, unsigned lane) const {                                    \
    return details::by_words(value, [&](unsigned word) { return __##NAME##_sync(mask, word, lane, Size); }); \
  }
  PARLAB_TILE_SHUFFLE(shfl)
  PARLAB_TILE_SHUFFLE(shfl_up)
  PARLAB_TILE_SHUFFLE(shfl_down)
  PARLAB_TILE_SHUFFLE(shfl_xor)
};

class coalesced_group : public thread_group {
 public:
  PARLAB_INLINE explicit coalesced_group(unsigned lanes) : thread_group(lanes) {}
  PARLAB_INLINE int any(int test) const { return __any_sync(mask, test); }
  PARLAB_INLINE int all(int test) const { return __all_sync(mask, test); }
  template <class T> PARLAB_INLINE T shfl(T value, unsigned rank) const {
    unsigned from_rank_on = mask;
    for (unsigned skipped = 0; skipped < rank % size(); skipped++) from_rank_on &= from_rank_on - 1;
    return details::by_words(value, [&](unsigned word) { return __shfl_sync(mask, word, __ffs(from_rank_on) - 1); });
  }
  template <class T> PARLAB_INLINE T shfl_up(T value, unsigned by) const {
    return shfl(value, thread_rank() >= by ? thread_rank() - by : thread_rank());
  }
  template <class T> PARLAB_INLINE T shfl_down(T value, unsigned by) const {
    return shfl(value, thread_rank() + by < size() ? thread_rank() + by : thread_rank());
  }
};

PARLAB_INLINE thread_block this_thread_block() { return thread_block(); }
PARLAB_INLINE grid_group this_grid() { return grid_group(); }
PARLAB_INLINE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
PARLAB_INLINE thread_group tiled_partition(const thread_group&, unsigned size) { return thread_group(details::tile_mask(size)); }
template <unsigned Size, class Group> PARLAB_INLINE thread_block_tile<Size> tiled_partition(const Group& parent) {
  return thread_block_tile<Size>(parent.thread_rank(), parent.size());
}
template <class Group> PARLAB_INLINE void sync(const Group& group) { group.sync(); }

#define PARLAB_FUNCTOR(NAME, OF_A_AND_B) \
  template <class T> struct NAME { PARLAB_INLINE T operator()(T a, T b) const { return OF_A_AND_B; } };
PARLAB_FUNCTOR(plus, a + b)
PARLAB_FUNCTOR(less, b < a ? b : a)
PARLAB_FUNCTOR(greater, a < b ? b : a)
PARLAB_FUNCTOR(bit_and, a & b)
PARLAB_FUNCTOR(bit_or, a | b)
PARLAB_FUNCTOR(bit_xor, a ^ b)

template <class Group, class T, class Op = plus<T>> PARLAB_INLINE T inclusive_scan(const Group& group, T value, Op op = Op()) {
  for (unsigned by = 1; by < group.size(); by *= 2) {
    T earlier = group.shfl_up(value, by);
    if (group.thread_rank() >= by) value = op(earlier, value);
  }
  return value;
}

template <class Group, class T, class Op = plus<T>> PARLAB_INLINE T exclusive_scan(const Group& group, T value, Op op = Op()) {
  T earlier = group.shfl_up(inclusive_scan(group, value, op), 1);
  return group.thread_rank() == 0 ? T() : earlier;
}

template <unsigned Size, class Parent, class T, class Op>
PARLAB_INLINE T reduce(const thread_block_tile<Size, Parent>& tile, T value, Op op) {
  for (unsigned by = Size / 2; by > 0; by /= 2) value = op(value, tile.shfl_xor(value, by));
  return value;
}

template <class T, class Op> PARLAB_INLINE T reduce(const coalesced_group& group, T value, Op op) {
  return group.shfl(inclusive_scan(group, value, op), group.size() - 1);
}
}  // namespace cooperative_groups
