use super::{Inputs, Outputs, Wrong, wrong};

pub fn check(input: &Inputs, got: &Outputs, expected: &Outputs) -> Result<(), Wrong> {
    for (vertex, (&parent, &level)) in got.parent.iter().zip(expected.distance).enumerate() {
        if level <= 0 && parent == expected.parent[vertex] {
            continue;
        }
        let ends = input.starts.get(parent as u32 as usize..).and_then(|rest| rest.first_chunk());
        if ends
            .is_none_or(|&[from, to]| !input.targets[from as usize..to as usize].contains(&(vertex as u32)))
        {
            return Err(wrong(
                "not-an-edge",
                format!("no edge leads to vertex {vertex} from its parent {parent}"),
            ));
        }
        if level <= 0 || expected.distance[parent as usize] != level - 1 {
            return Err(wrong(
                "wrong-level",
                format!("vertex {vertex} is on level {level}, and its parent {parent} is not just above"),
            ));
        }
    }
    Ok(())
}
