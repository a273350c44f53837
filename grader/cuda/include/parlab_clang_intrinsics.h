// CUDA's barriers, atomics, shuffles and integer intrinsics for clang.
#pragma once

// Barriers and fences. clang 14 moves a load of a `__shared__` variable across its own built-in barriers,
// so these are assembly that it must take to touch all memory.
#define __syncthreads __parlab_syncthreads
PARLAB_BUILTIN void __syncthreads() { asm volatile("bar.sync 0;" : : : "memory"); }
PARLAB_BUILTIN void __syncwarp(unsigned mask = ~0u) { asm volatile("bar.warp.sync %0;" : : "r"(mask) : "memory"); }
PARLAB_BUILTIN void __threadfence_block() { asm volatile("membar.cta;" : : : "memory"); }
PARLAB_BUILTIN void __threadfence() { asm volatile("membar.gl;" : : : "memory"); }
PARLAB_BUILTIN void __threadfence_system() { asm volatile("membar.sys;" : : : "memory"); }
#define PARLAB_VOTING_BARRIER(NAME, BUILTIN) \
  PARLAB_BUILTIN int NAME(int test) {        \
    asm volatile("" : : : "memory");         \
    int result = BUILTIN(test);              \
    asm volatile("" : : : "memory");         \
    return result;                           \
  }
PARLAB_VOTING_BARRIER(__syncthreads_count, __nvvm_bar0_popc)
PARLAB_VOTING_BARRIER(__syncthreads_and, __nvvm_bar0_and)
PARLAB_VOTING_BARRIER(__syncthreads_or, __nvvm_bar0_or)
PARLAB_BUILTIN void __trap() { asm volatile("trap;"); }
PARLAB_BUILTIN void __nanosleep(unsigned time) { asm volatile("nanosleep.u32 %0;" : : "r"(time)); }
PARLAB_BUILTIN long clock() { return __nvvm_read_ptx_sreg_clock(); }
PARLAB_BUILTIN long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }
template <class T> PARLAB_BUILTIN T __ldg(const T* p) { return *p; }

// Atomics, as PTX so that every version of clang makes the same instruction
#define PARLAB_SCOPED_ATOMIC(NAME, T, OP, R)                                          \
  PARLAB_BUILTIN T NAME(T* p, T x) {                                                  \
    T old;                                                                            \
    asm volatile("atom." OP " %0, [%1], %2;" : "=" R(old) : "l"(p), R(x) : "memory"); \
    return old;                                                                       \
  }
#define PARLAB_ATOMIC(NAME, T, OP, R)                 \
  PARLAB_SCOPED_ATOMIC(NAME, T, OP, R)                \
  PARLAB_SCOPED_ATOMIC(NAME##_block, T, "cta." OP, R) \
  PARLAB_SCOPED_ATOMIC(NAME##_system, T, "sys." OP, R)
#define PARLAB_SCOPED_SUB_AND_CAS(SUFFIX, T, CAS, R)                                                    \
  PARLAB_BUILTIN T atomicSub##SUFFIX(T* p, T x) { return atomicAdd##SUFFIX(p, -x); }                    \
  PARLAB_BUILTIN T atomicCAS##SUFFIX(T* p, T expected, T x) {                                           \
    T old;                                                                                              \
    asm volatile("atom." CAS " %0, [%1], %2, %3;" : "=" R(old) : "l"(p), R(expected), R(x) : "memory"); \
    return old;                                                                                         \
  }
#define PARLAB_INTEGER_ATOMICS(T, ARITHMETIC, BITS, R)      \
  PARLAB_ATOMIC(atomicAdd, T, "add.u" BITS, R)              \
  PARLAB_ATOMIC(atomicMin, T, "min." ARITHMETIC BITS, R)    \
  PARLAB_ATOMIC(atomicMax, T, "max." ARITHMETIC BITS, R)    \
  PARLAB_ATOMIC(atomicAnd, T, "and.b" BITS, R)              \
  PARLAB_ATOMIC(atomicOr, T, "or.b" BITS, R)                \
  PARLAB_ATOMIC(atomicXor, T, "xor.b" BITS, R)              \
  PARLAB_ATOMIC(atomicExch, T, "exch.b" BITS, R)            \
  PARLAB_SCOPED_SUB_AND_CAS(, T, "cas.b" BITS, R)           \
  PARLAB_SCOPED_SUB_AND_CAS(_block, T, "cta.cas.b" BITS, R) \
  PARLAB_SCOPED_SUB_AND_CAS(_system, T, "sys.cas.b" BITS, R)
PARLAB_INTEGER_ATOMICS(int, "s", "32", "r")
PARLAB_INTEGER_ATOMICS(unsigned, "u", "32", "r")
PARLAB_INTEGER_ATOMICS(unsigned long long, "u", "64", "l")
PARLAB_ATOMIC(atomicMin, long long, "min.s64", "l")
PARLAB_ATOMIC(atomicMax, long long, "max.s64", "l")
PARLAB_ATOMIC(atomicInc, unsigned, "inc.u32", "r")
PARLAB_ATOMIC(atomicDec, unsigned, "dec.u32", "r")
PARLAB_ATOMIC(atomicAdd, float, "add.f32", "f")
PARLAB_ATOMIC(atomicAdd, double, "add.f64", "d")
PARLAB_ATOMIC(atomicExch, float, "exch.b32", "f")

// Votes and shuffles
PARLAB_BUILTIN int __all_sync(unsigned mask, int test) { return __nvvm_vote_all_sync(mask, test); }
PARLAB_BUILTIN int __any_sync(unsigned mask, int test) { return __nvvm_vote_any_sync(mask, test); }
PARLAB_BUILTIN int __uni_sync(unsigned mask, int test) { return __nvvm_vote_uni_sync(mask, test); }
PARLAB_BUILTIN unsigned __ballot_sync(unsigned mask, int test) { return __nvvm_vote_ballot_sync(mask, test); }
PARLAB_BUILTIN unsigned __match_any_sync(unsigned mask, unsigned x) { return __nvvm_match_any_sync_i32(mask, x); }
PARLAB_BUILTIN unsigned __activemask() {
  unsigned mask;
  asm volatile("activemask.b32 %0;" : "=r"(mask));
  return mask;
}
#define PARLAB_WIDE_SHUFFLE(NAME, LANE, T)                                     \
  PARLAB_BUILTIN T NAME(unsigned mask, T x, LANE lane, int width = 32) {       \
    unsigned long long bits = __builtin_bit_cast(unsigned long long, x);       \
    unsigned long long low = NAME(mask, (unsigned)bits, lane, width);          \
    unsigned long long high = NAME(mask, (unsigned)(bits >> 32), lane, width); \
    return __builtin_bit_cast(T, high << 32 | low);                            \
  }
// PTX packs the width and the lane at which to stop, CLAMP, into one operand.
#define PARLAB_SHUFFLES(NAME, LANE, MODE, CLAMP)                                       \
  PARLAB_BUILTIN int NAME(unsigned mask, int x, LANE lane, int width = 32) {           \
    return __nvvm_shfl_sync_##MODE##_i32(mask, x, lane, (32 - width) << 8 | CLAMP);    \
  }                                                                                    \
  PARLAB_BUILTIN float NAME(unsigned mask, float x, LANE lane, int width = 32) {       \
    return __nvvm_shfl_sync_##MODE##_f32(mask, x, lane, (32 - width) << 8 | CLAMP);    \
  }                                                                                    \
  PARLAB_BUILTIN unsigned NAME(unsigned mask, unsigned x, LANE lane, int width = 32) { \
    return NAME(mask, (int)x, lane, width);                                            \
  }                                                                                    \
  PARLAB_WIDE_SHUFFLE(NAME, LANE, double)                                              \
  PARLAB_WIDE_SHUFFLE(NAME, LANE, long)                                                \
  PARLAB_WIDE_SHUFFLE(NAME, LANE, unsigned long)                                       \
  PARLAB_WIDE_SHUFFLE(NAME, LANE, long long)                                           \
  PARLAB_WIDE_SHUFFLE(NAME, LANE, unsigned long long)
PARLAB_SHUFFLES(__shfl_sync, int, idx, 31)
PARLAB_SHUFFLES(__shfl_up_sync, unsigned, up, 0)
PARLAB_SHUFFLES(__shfl_down_sync, unsigned, down, 31)
PARLAB_SHUFFLES(__shfl_xor_sync, int, bfly, 31)
#define PARLAB_REDUCE(NAME, T, TYPE)                                                           \
  PARLAB_BUILTIN T __reduce_##NAME##_sync(unsigned mask, T x) {                                \
    T all;                                                                                     \
    asm volatile("redux.sync." #NAME "." TYPE " %0, %1, %2;" : "=r"(all) : "r"(x), "r"(mask)); \
    return all;                                                                                \
  }
PARLAB_REDUCE(add, int, "s32") PARLAB_REDUCE(min, int, "s32") PARLAB_REDUCE(max, int, "s32")
PARLAB_REDUCE(add, unsigned, "u32") PARLAB_REDUCE(min, unsigned, "u32") PARLAB_REDUCE(max, unsigned, "u32")
PARLAB_REDUCE(and, unsigned, "b32") PARLAB_REDUCE(or, unsigned, "b32") PARLAB_REDUCE(xor, unsigned, "b32")

// Bits and integers
PARLAB_BUILTIN int __popc(unsigned x) { return __builtin_popcount(x); }
PARLAB_BUILTIN int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
PARLAB_BUILTIN int __clz(int x) { return x ? __builtin_clz(x) : 32; }
PARLAB_BUILTIN int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
PARLAB_BUILTIN int __ffs(int x) { return __builtin_ffs(x); }
PARLAB_BUILTIN int __ffsll(long long x) { return __builtin_ffsll(x); }
PARLAB_BUILTIN unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
PARLAB_BUILTIN unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
PARLAB_BUILTIN int __mul24(int a, int b) { return __nvvm_mul24_i(a, b); }
PARLAB_BUILTIN unsigned __umul24(unsigned a, unsigned b) { return __nvvm_mul24_ui(a, b); }
PARLAB_BUILTIN int __mulhi(int a, int b) { return (long long)a * b >> 32; }
PARLAB_BUILTIN unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
PARLAB_BUILTIN long long __mul64hi(long long a, long long b) { return (__int128)a * b >> 64; }
PARLAB_BUILTIN unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }
PARLAB_BUILTIN unsigned __sad(int a, int b, unsigned sum) { return __nvvm_sad_i(a, b, sum); }
PARLAB_BUILTIN unsigned __usad(unsigned a, unsigned b, unsigned sum) { return __nvvm_sad_ui(a, b, sum); }
PARLAB_BUILTIN int __hadd(int a, int b) { return ((long long)a + b) >> 1; }
PARLAB_BUILTIN int __rhadd(int a, int b) { return ((long long)a + b + 1) >> 1; }
PARLAB_BUILTIN unsigned __byte_perm(unsigned a, unsigned b, unsigned pick) { return __nvvm_prmt(a, b, pick & 0x7777); }
#define PARLAB_THREE_WORDS(NAME, T, OP)                            \
  PARLAB_BUILTIN T NAME(T a, T b, T c) {                           \
    T r;                                                           \
    asm(OP " %0, %1, %2, %3;" : "=r"(r) : "r"(a), "r"(b), "r"(c)); \
    return r;                                                      \
  }
PARLAB_THREE_WORDS(__funnelshift_l, unsigned, "shf.l.wrap.b32")
PARLAB_THREE_WORDS(__funnelshift_r, unsigned, "shf.r.wrap.b32")
PARLAB_THREE_WORDS(__funnelshift_lc, unsigned, "shf.l.clamp.b32")
PARLAB_THREE_WORDS(__funnelshift_rc, unsigned, "shf.r.clamp.b32")
PARLAB_THREE_WORDS(__dp4a, int, "dp4a.s32.s32")
PARLAB_THREE_WORDS(__dp4a, unsigned, "dp4a.u32.u32")
PARLAB_THREE_WORDS(__dp2a_lo, int, "dp2a.lo.s32.s32")
PARLAB_THREE_WORDS(__dp2a_lo, unsigned, "dp2a.lo.u32.u32")
PARLAB_THREE_WORDS(__dp2a_hi, int, "dp2a.hi.s32.s32")
PARLAB_THREE_WORDS(__dp2a_hi, unsigned, "dp2a.hi.u32.u32")

// Packed bytes and shorts. OF_X_AND_Y gives one part of the result from the parts `x` and `y`, whose type
// runs from `low` to `high`.
#define PARLAB_PARTS(NAME, T, BITS, OF_X_AND_Y)                                       \
  PARLAB_BUILTIN unsigned NAME(unsigned a, unsigned b) {                              \
    const int low = (T)-1 < 0 ? -(1 << (BITS - 1)) : 0, high = low + (1 << BITS) - 1; \
    unsigned packed = 0;                                                              \
    for (int shift = 0; shift < 32; shift += BITS) {                                  \
      int x = (T)(a >> shift), y = (T)(b >> shift);                                   \
      packed |= unsigned((OF_X_AND_Y) & (high - low)) << shift;                       \
    }                                                                                 \
    return packed;                                                                    \
  }
#define PARLAB_BY_SIGN(COUNT, T, BITS, S)                                \
  PARLAB_PARTS(__vadd##S##s##COUNT, T, BITS, max(low, min(x + y, high))) \
  PARLAB_PARTS(__vsub##S##s##COUNT, T, BITS, max(low, min(x - y, high))) \
  PARLAB_PARTS(__vabsdiff##S##COUNT, T, BITS, abs(x - y))                \
  PARLAB_PARTS(__vmin##S##COUNT, T, BITS, min(x, y))                     \
  PARLAB_PARTS(__vmax##S##COUNT, T, BITS, max(x, y))                     \
  PARLAB_PARTS(__vcmplt##S##COUNT, T, BITS, -(x < y))                    \
  PARLAB_PARTS(__vcmple##S##COUNT, T, BITS, -(x <= y))                   \
  PARLAB_PARTS(__vcmpgt##S##COUNT, T, BITS, -(x > y))                    \
  PARLAB_PARTS(__vcmpge##S##COUNT, T, BITS, -(x >= y))
#define PARLAB_PACKED(COUNT, T, BITS)                                                    \
  PARLAB_BY_SIGN(COUNT, signed T, BITS, s)                                               \
  PARLAB_BY_SIGN(COUNT, unsigned T, BITS, u)                                             \
  PARLAB_PARTS(__vadd##COUNT, unsigned T, BITS, x + y)                                   \
  PARLAB_PARTS(__vsub##COUNT, unsigned T, BITS, x - y)                                   \
  PARLAB_PARTS(__vavgu##COUNT, unsigned T, BITS, (x + y + 1) / 2)                        \
  PARLAB_PARTS(__vhaddu##COUNT, unsigned T, BITS, (x + y) / 2)                           \
  PARLAB_PARTS(__vcmpeq##COUNT, unsigned T, BITS, -(x == y))                             \
  PARLAB_PARTS(__vcmpne##COUNT, unsigned T, BITS, -(x != y))                             \
  PARLAB_BUILTIN unsigned __vabs##COUNT(unsigned a) { return __vabsdiffs##COUNT(a, 0); } \
  PARLAB_BUILTIN unsigned __vneg##COUNT(unsigned a) { return __vsub##COUNT(0, a); }
PARLAB_PACKED(4, char, 8)
PARLAB_PACKED(2, short, 16)
PARLAB_BUILTIN unsigned __vsadu4(unsigned a, unsigned b) { return __dp4a(__vabsdiffu4(a, b), 0x01010101u, 0u); }
