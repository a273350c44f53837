//! The definition, on whole arrays in one process. It gives the answers.

pub fn broadcast(message: &[u8], copy: &mut [u8], _root: usize) {
    copy.copy_from_slice(message);
}
