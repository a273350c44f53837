//! Holding an idle stream, so that a kernel's time is its own. The stand-in doubles the times of a process that does not.

use super::Node;
use crate::support::{AssertExt, Sandbox};

#[test]
fn a_kernel_is_timed_behind_a_hold_that_ends_before_the_host_waits() {
    let node = Node::new(Sandbox::new(), "cards=1");
    node.0.write("k.cu", "__global__ void sobel(char* input, char* output, int width, int height) {}");
    let arguments = "--arg i8[1]=0 --arg i8[1] --arg i32=1 --arg i32=1";
    let ran = node
        .run(&format!("cuda run k.cu --kernel sobel --grid 1 --block 1 {arguments} --device cuda --json"));
    assert_eq!(ran.code(0).json()["kernel_seconds"], 0.001);
}
