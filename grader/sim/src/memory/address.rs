//! Generic addresses. Every buffer and array sits alone in the middle of a vast window, so an address that
//! has run off the end still says where it came from, and never lands in a neighbour.

use std::ops::RangeInclusive;

use crate::ptx::Space;

const WINDOW_BITS: u32 = 40;
const SHARED_WINDOW: u64 = 1;
const ARGUMENT_WINDOW: u64 = 2;
const FUNCTION_WINDOW: u64 = 3;
/// The first of the windows in which a host has its own memory. It also has window 0.
const FIRST_HOST_WINDOW: u64 = 4;
/// Buffers lie above every address that a host can use, so the host's use of one always faults.
const FIRST_BUFFER_WINDOW: u64 = 256;
/// Shared addresses must fit in 32 bits, so each array's window there is smaller.
const SHARED_ARRAY_BITS: u32 = 22;
/// A local address is this bit, its frame's place in the stack, its array, and its offset in the frame.
const LOCAL: u64 = 1 << 63;
const LOCAL_FRAME_SHIFT: u32 = 48;
const LOCAL_ARRAY_BITS: u32 = 34;
const FRAME_ALIGN: u32 = 16;

/// What turns a shared address into a generic one.
pub(crate) const SHARED: u64 = middle(SHARED_WINDOW, WINDOW_BITS);
/// Where a kernel's arguments begin.
pub(crate) const ARGUMENTS: u64 = middle(ARGUMENT_WINDOW, WINDOW_BITS);
/// Buffers that a machine can allocate in its life.
pub(crate) const MAX_BUFFERS: usize = (LOCAL >> WINDOW_BITS) as usize - FIRST_BUFFER_WINDOW as usize;

/// What an address points at or near. The numbers may name nothing, if the address is wild.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pointee {
    Buffer(usize),
    Shared(usize),
    /// The offset that goes with this counts from the frame, not the array.
    Local {
        array: usize,
        frame: u32,
    },
    Arguments,
    /// Memory of the host, which a kernel can reach only if it is mapped.
    Host,
    Nothing,
}

const fn middle(window: u64, bits: u32) -> u64 {
    window << bits | 1 << (bits - 1)
}

/// A window's number, and the distance from its middle.
#[inline]
fn split(address: u64, bits: u32) -> (u64, i64) {
    (address >> bits, address.wrapping_sub(middle(address >> bits, bits)) as i64)
}

pub(crate) fn of_buffer(buffer: usize) -> u64 {
    middle(FIRST_BUFFER_WINDOW + buffer as u64, WINDOW_BITS)
}

pub(crate) fn of_function(function: usize) -> u64 {
    middle(FUNCTION_WINDOW, WINDOW_BITS) + function as u64 * 16
}

pub(crate) fn of_shared(array: usize) -> Option<u64> {
    Some(middle(array as u64 + 1, SHARED_ARRAY_BITS))
        .filter(|&address| address < 1 << 31)
        .map(|address| SHARED + address)
}

/// The address of the byte at `offset` in the lowest frame, reached by way of `array`.
pub(crate) fn of_local(array: usize, offset: u32) -> Option<u64> {
    let address = middle(array as u64, LOCAL_ARRAY_BITS) + u64::from(offset);
    (address < 1 << LOCAL_FRAME_SHIFT).then_some(LOCAL | address)
}

/// True for what [`of_local`] returns, and false for a negative number.
pub(crate) fn is_in_lowest_frame(address: u64) -> bool {
    address >> LOCAL_FRAME_SHIFT == LOCAL >> LOCAL_FRAME_SHIFT
}

/// Moves a local address to the frame that starts `frame` bytes up the stack.
pub(crate) fn in_frame(address: u64, frame: u32) -> u64 {
    address.wrapping_add(u64::from(frame / FRAME_ALIGN) << LOCAL_FRAME_SHIFT)
}

pub(crate) fn range_of(space: Space) -> Option<RangeInclusive<u64>> {
    match space {
        Space::Shared => Some(SHARED_WINDOW << WINDOW_BITS..=(ARGUMENT_WINDOW << WINDOW_BITS) - 1),
        Space::Global => Some(FIRST_HOST_WINDOW << WINDOW_BITS..=LOCAL - 1),
        Space::Local => Some(LOCAL..=u64::MAX),
        _ => None,
    }
}

#[inline]
pub(crate) fn decode(address: u64) -> (Pointee, i64) {
    if address & LOCAL != 0 {
        let frame = ((address & !LOCAL) >> LOCAL_FRAME_SHIFT) as u32 * FRAME_ALIGN;
        let (array, offset) = split(address & ((1 << LOCAL_FRAME_SHIFT) - 1), LOCAL_ARRAY_BITS);
        return (Pointee::Local { array: array as usize, frame }, offset);
    }
    match split(address, WINDOW_BITS) {
        (SHARED_WINDOW, inner) => {
            let (window, offset) = split(inner as u64, SHARED_ARRAY_BITS);
            (Pointee::Shared(window.wrapping_sub(1) as usize), offset)
        }
        (ARGUMENT_WINDOW, offset) => (Pointee::Arguments, offset),
        (window @ FIRST_BUFFER_WINDOW.., offset) => {
            (Pointee::Buffer((window - FIRST_BUFFER_WINDOW) as usize), offset)
        }
        (FUNCTION_WINDOW, _) => (Pointee::Nothing, 0),
        _ => (Pointee::Host, 0),
    }
}

/// Whether an address could be the host's own.
pub fn is_host_address(address: u64) -> bool {
    decode(address).0 == Pointee::Host
}
