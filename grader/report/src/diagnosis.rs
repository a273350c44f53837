//! The named causes of a failure.

use std::fmt;

use parlab_cuda::FindingKind;
use serde::{Deserialize, Serialize};

macro_rules! diagnoses {
    ($($variant:ident = $name:literal,)*) => {
        /// A cause by its name. The kit's own are variants, and `causes.toml` in the engine has their words.
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(from = "String", into = "String")]
        pub enum Diagnosis {
            $($variant,)*
            /// One that a lab names and explains in its `lab.toml`.
            OfLab(String),
        }

        impl Diagnosis {
            /// All of the kit's own.
            pub const OF_KIT: &[Self] = &[$(Self::$variant),*];

            /// As JSON, `lab.toml` and a mistake's source spell it.
            pub fn name(&self) -> &str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::OfLab(name) => name,
                }
            }
        }
    };
}

diagnoses! {
    IntegerOverflow = "integer-overflow",
    OnlyWhenOptimised = "only-when-optimised",
    CrashInSafeCode = "crash-in-safe-code",
    Unknown = "unknown",
    StateBetweenCalls = "state-between-calls",
    VariesBetweenRuns = "varies-between-runs",
    IndexOutOfRange = "index-out-of-range",
    Panic = "panic",
    StackOverflow = "stack-overflow",
    EarlyExit = "early-exit",
    Abort = "abort",
    SegmentationFault = "segmentation-fault",
    IllegalInstruction = "illegal-instruction",
    Killed = "killed",
    BrokeHarness = "broke-harness",
    EndlessLoop = "endless-loop",
    TooMuchOutput = "too-much-output",
    TooMuchMemory = "too-much-memory",
    GpuError = "gpu-error",
    NoKernel = "no-kernel",
    UnknownKernel = "unknown-kernel",
    BadArguments = "bad-arguments",
    LaunchLimit = "launch-limit",
    KernelCrashed = "kernel-crashed",
    OutOfBounds = "out-of-bounds",
    Misaligned = "misaligned",
    SharedRace = "shared-race",
    GlobalRace = "global-race",
    StreamRace = "stream-race",
    DivergentBarrier = "divergent-barrier",
    WarpMask = "warp-mask",
    UnsetMemory = "unset-memory",
    UnsetVariable = "unset-variable",
    UseAfterFree = "use-after-free",
    NeverAllocated = "never-allocated",
    PinnedRace = "pinned-race",
    ContextInLoop = "context-in-loop",
    Leak = "leak",
    AssertionFailed = "assertion-failed",
    Trap = "trap",
    BrokeTheTools = "broke-the-tools",
    NothingWritten = "nothing-written",
    UnwrittenTail = "unwritten-tail",
    UnwrittenValues = "unwritten-values",
    NotANumber = "not-a-number",
    WrongLength = "wrong-length",
    ConstantFactor = "constant-factor",
    OnlySmallSizes = "only-small-sizes",
    OnlyRoundSizes = "only-round-sizes",
    DependsOnThreads = "depends-on-threads",
    NeedsSeveralThreads = "needs-several-threads",
    NotCopiedBack = "not-copied-back",
    GridTooSmall = "grid-too-small",
    BlocksLeaveGaps = "blocks-leave-gaps",
    InputIgnored = "input-ignored",
    InputCutShort = "input-cut-short",
    InputsLost = "inputs-lost",
    InputsRepeated = "inputs-repeated",
    InputsMisplaced = "inputs-misplaced",
    OutputsMisplaced = "outputs-misplaced",
    LaterOutputs = "later-outputs",
    WrongWeight = "wrong-weight",
    BothSendFirst = "both-send-first",
    BothReceiveFirst = "both-receive-first",
    TagMismatch = "tag-mismatch",
    UnmatchedSend = "unmatched-send",
    UnmatchedReceive = "unmatched-receive",
    CollectiveSkipped = "collective-skipped",
    Deadlock = "deadlock",
    CollectiveMismatch = "collective-mismatch",
    CountMismatch = "count-mismatch",
    DatatypeMismatch = "datatype-mismatch",
    PartitionTooLarge = "partition-too-large",
    WrongFormForRank = "wrong-form-for-rank",
    NoSuchRank = "no-such-rank",
    RequestNotAwaited = "request-not-awaited",
    MpiFromAThread = "mpi-from-a-thread",
    OtherWorld = "other-world",
    MpiError = "mpi-error",
    VariesBetweenCalls = "varies-between-calls",
    MemoryGrows = "memory-grows",
    NoSendBuffer = "no-send-buffer",
    ArrivalOrder = "arrival-order",
    CallsMix = "calls-mix",
    RequirementNotMet = "requirement-not-met",
    AmbiguousFiles = "ambiguous-files",
    MissingPrivate = "missing-private",
    MissingReduction = "missing-reduction",
    NeedlessNowait = "needless-nowait",
    LoopCarriedDependence = "loop-carried-dependence",
    MissingFor = "missing-for",
    DataRace = "data-race",
    UndefinedBehaviour = "undefined-behaviour",
    DeviceMemoryOnHost = "device-memory-on-host",
    HostMemoryOnDevice = "host-memory-on-device",
    CountForBytes = "count-for-bytes",
    WrongDirection = "wrong-direction",
    MissingWait = "missing-wait",
    UncheckedError = "unchecked-error",
    InvalidCall = "invalid-call",
    HostCrash = "host-crash",
}

impl From<&str> for Diagnosis {
    fn from(name: &str) -> Self {
        let of_kit = Self::OF_KIT.iter().find(|known| known.name() == name);
        of_kit.cloned().unwrap_or_else(|| Self::OfLab(name.to_owned()))
    }
}

impl From<String> for Diagnosis {
    fn from(name: String) -> Self {
        name.as_str().into()
    }
}

impl From<Diagnosis> for String {
    fn from(diagnosis: Diagnosis) -> Self {
        diagnosis.name().to_owned()
    }
}

impl From<FindingKind> for Diagnosis {
    fn from(kind: FindingKind) -> Self {
        match kind {
            FindingKind::OutOfBounds => Self::OutOfBounds,
            FindingKind::Misaligned => Self::Misaligned,
            FindingKind::SharedRace => Self::SharedRace,
            FindingKind::GlobalRace => Self::GlobalRace,
            FindingKind::StreamRace => Self::StreamRace,
            FindingKind::DivergentBarrier => Self::DivergentBarrier,
            FindingKind::WarpMask => Self::WarpMask,
            FindingKind::UnsetMemory => Self::UnsetMemory,
            FindingKind::UnsetVariable => Self::UnsetVariable,
            FindingKind::UseAfterFree => Self::UseAfterFree,
            FindingKind::Leak => Self::Leak,
            FindingKind::EndlessLoop => Self::EndlessLoop,
            FindingKind::AssertionFailed => Self::AssertionFailed,
            FindingKind::Trap => Self::Trap,
            FindingKind::StackOverflow => Self::StackOverflow,
            FindingKind::DoubleFree => Self::UseAfterFree,
            other => other.name().replace('_', "-").into(),
        }
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_name_comes_back_as_the_kits_own_or_as_the_labs() {
        let stored = r#"["shared-race","zero-padding"]"#;
        let read: Vec<Diagnosis> = serde_json::from_str(stored).unwrap();
        assert_eq!(read, [Diagnosis::SharedRace, Diagnosis::OfLab("zero-padding".to_owned())]);
        assert_eq!(serde_json::to_string(&read).unwrap(), stored);
    }
}
