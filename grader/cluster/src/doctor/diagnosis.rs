//! The names of the problems that the doctor finds.

use std::fmt;

use parlab_cuda::OpenError;
use parlab_runner::device::health::CardFault;
use serde::{Deserialize, Serialize};

/// Scripts rely on these names. `docs/doctor.md` says what each means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Diagnosis {
    // The driver.
    NoCard,
    CardsHidden,
    NoDriver,
    NoDeviceFile,
    NoPermission,
    LibraryNotFound,
    StubLibrary,
    OldDriver,
    DriverMismatch,
    DriverHangs,
    DriverFails,
    CardMissing,

    // The CUDA compiler.
    NoCompiler,
    CompilerFails,
    CompilerNewerThanDriver,
    CompilerDoesNotSuitCard,

    // A card.
    CardHangs,
    CardAnswersWrongly,
    CardFails,
    ConfinementBlocksCard,
    CardShared,
    CardLeased,
    CardBusy,
    NotTested,
    NoLocks,

    // The rest of the machine.
    Noisy,
    WeakConfinement,
    NoTemporaryFolder,
    OldRust,
    NoLinker,
    CacheUnwritable,
    NotInstalled,
    ToolFails,
    SlurmUnreachable,

    // A node of a cluster.
    NodeDown,
    NodeBusy,
    PartitionClosed,
    JobFailed,
    RanksFail,
}

/// The same name as in JSON.
impl fmt::Display for Diagnosis {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl From<&OpenError> for Diagnosis {
    fn from(error: &OpenError) -> Self {
        match error {
            OpenError::NoDriver => Self::NoDriver,
            OpenError::LibraryNotFound { .. } => Self::LibraryNotFound,
            OpenError::OldDriver(_) => Self::OldDriver,
            OpenError::StubLibrary => Self::StubLibrary,
            OpenError::DriverMismatch => Self::DriverMismatch,
            OpenError::NoCard => Self::NoCard,
            OpenError::Hidden(_) => Self::CardsHidden,
            OpenError::NoDeviceFile(_) => Self::NoDeviceFile,
            OpenError::NoPermission(_) => Self::NoPermission,
            OpenError::NoSuchCard { .. } => Self::CardMissing,
            OpenError::Busy(_) => Self::CardBusy,
            OpenError::Compiler(_) => Self::CompilerDoesNotSuitCard,
            OpenError::Failed(_) => Self::DriverFails,
            OpenError::Hangs => Self::DriverHangs,
        }
    }
}

impl From<&CardFault> for Diagnosis {
    fn from(fault: &CardFault) -> Self {
        match fault {
            CardFault::Closed(OpenError::Failed(_)) | CardFault::Fails(_) => Self::CardFails,
            CardFault::Closed(error) => error.into(),
            CardFault::Hangs(_) => Self::CardHangs,
            CardFault::Wrong { .. } => Self::CardAnswersWrongly,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_to_open_is_the_drivers_until_one_card_is_tested() {
        let error = OpenError::Failed("out of memory".to_owned());
        assert_eq!(Diagnosis::from(&error).to_string(), "driver-fails");
        assert_eq!(Diagnosis::from(&CardFault::Closed(error)).to_string(), "card-fails");
        assert_eq!(Diagnosis::from(&CardFault::Closed(OpenError::Hangs)).to_string(), "driver-hangs");
    }
}
