//! How a call can fail.

/// A value of `cudaError_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    InvalidValue = 1,
    MemoryAllocation = 2,
    InvalidPitchValue = 12,
    InvalidSymbol = 13,
    InvalidChannelDescriptor = 20,
    InvalidMemcpyDirection = 21,
    InvalidFilterSetting = 26,
    InvalidNormSetting = 27,
    InvalidDevice = 101,
    UnsupportedLimit = 215,
    InvalidResourceHandle = 400,
    IllegalState = 401,
    IllegalAddress = 700,
    LaunchOutOfResources = 701,
    Assert = 710,
    HostMemoryAlreadyRegistered = 712,
    HostMemoryNotRegistered = 713,
    MisalignedAddress = 716,
    LaunchFailure = 719,
    CooperativeLaunchTooLarge = 720,
    StreamCaptureUnsupported = 900,
}

impl Status {
    pub fn name(self) -> String {
        format!("cudaError{self:?}")
    }

    /// The call fails for this reason, which is a clause.
    pub fn because(self, reason: impl Into<String>) -> Failure {
        Failure::Refused(self, reason.into())
    }
}

#[derive(Debug)]
pub(crate) enum Failure {
    /// The call returns this status, for a reason that may be empty. It is a finding if the program never looks.
    Refused(Status, String),
    /// The call returns this status, and the log has the cause already.
    Reported(Status),
    /// The program must stop. The log says why.
    Stop,
    /// The program is on its way out, by `exit` or by a signal, or has gone.
    Leaving,
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        status.because("")
    }
}

impl From<std::io::Error> for Failure {
    fn from(_: std::io::Error) -> Self {
        Self::Leaving
    }
}

/// The session checks addresses and handles first, so what is left is a wrong value.
impl From<parlab_sim::Error> for Failure {
    fn from(error: parlab_sim::Error) -> Self {
        let is_full = matches!(error, parlab_sim::Error::OutOfMemory { .. });
        if is_full { Status::MemoryAllocation } else { Status::InvalidValue }.because(error.to_string())
    }
}

/// Fails with `status` unless `condition` holds.
pub(crate) fn require(condition: bool, status: Status) -> Outcome {
    if condition { Ok(()) } else { Err(status.into()) }
}
