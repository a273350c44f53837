//! A count and a datatype, as MPI describes a buffer.

use std::ffi::{CStr, c_int};

use mpi::ffi::{self, MPI_Datatype};

/// So many elements of a datatype.
#[derive(Clone, Copy)]
pub struct Data(pub c_int, pub MPI_Datatype);

impl Data {
    pub fn bytes(self) -> u64 {
        let mut size = 0;
        if self.0 > 0 {
            // SAFETY: the datatype of a buffer that is not empty is live, and the call writes one number.
            unsafe { ffi::PMPI_Type_size(self.1, &mut size) };
        }
        self.0.max(0) as u64 * size as u64
    }

    /// The datatype's name, such as `MPI_FLOAT`. A derived type has none, and nor has an empty buffer.
    pub fn name(self) -> Option<String> {
        let mut name = [0_u8; ffi::MPI_MAX_OBJECT_NAME as usize + 1];
        let mut length = 0;
        if self.0 > 0 {
            // SAFETY: as above; the buffer has the length that MPI asks for.
            unsafe { ffi::PMPI_Type_get_name(self.1, name.as_mut_ptr().cast(), &mut length) };
        }
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
        name.starts_with("MPI_").then(|| name.into_owned())
    }
}
