//! Lets a hot loop use wider vectors than the kit was built for.

/// Runs `work`, with AVX2 if the processor has it. Only what is inlined into `work` gains, and no result changes.
#[inline(always)]
pub(crate) fn widened<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the processor has just been found to have AVX2.
        return unsafe { with_avx2(work) };
    }
    work()
}
