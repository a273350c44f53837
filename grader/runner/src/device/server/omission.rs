//! Leaves out a solution's launches or its uploads, for the grader to see whether its answer needs them.

use parlab_api::wire::DeviceOperation;
use parlab_base::hash;
use parlab_cuda::OperationKind;

use super::state::{Server, part};

/// Enough for the arrays of any lab, and few enough to report.
const KEPT_HASHES: usize = 1000;

impl Server {
    /// Whether to answer `operation` without carrying it out.
    pub(super) fn leaves_out(&mut self, operation: &DeviceOperation) -> parlab_cuda::Result<bool> {
        let Some(omission) = &mut self.omission else { return Ok(false) };
        let uploaded: &[u8] = match operation {
            DeviceOperation::Launch { .. } => return Ok(omission.kind == OperationKind::Launch),
            DeviceOperation::Upload { data, .. } | DeviceOperation::WriteSymbol { data, .. } => &data.0,
            DeviceOperation::UploadFromArena { to, offset, .. } => part(&mut self.mapped, *offset, to.bytes)?,
            DeviceOperation::UploadPinned { .. } => return Ok(omission.kind == OperationKind::Upload),
            _ => return Ok(false),
        };
        if omission.upload_hashes.len() < KEPT_HASHES {
            omission.upload_hashes.push(hash::sha256(uploaded));
        }
        Ok(omission.kind == OperationKind::Upload)
    }
}
