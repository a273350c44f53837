//! The host chooses a direction for each level.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

/// As in kernel.cu.
const PIECE: usize = 256;

/// A warp for each of `count` things.
fn warp_each(count: u32) -> LaunchConfig {
    LaunchConfig::for_num_elems(32 * count)
}

/// Goes bottom-up whenever that takes fewer threads.
pub fn bfs(
    gpu: &Gpu,
    row_start: &[u32],
    neighbours: &[u32],
    parent: &mut [i32],
    source: usize,
) -> Result<()> {
    let (start, expand) = (gpu.load_function("start")?, gpu.load_function("expand")?);
    let (stream, vertices) = (gpu.default_stream(), parent.len());
    let (row_start, neighbours) = (stream.clone_htod(row_start)?, stream.clone_htod(neighbours)?);
    let mut parent_on_gpu = stream.alloc::<i32>(vertices)?;
    let each_vertex = LaunchConfig::for_num_elems(vertices as u32);
    let room = vertices + neighbours.len() / PIECE;
    let (mut queue, mut next) = (stream.alloc::<[u32; 2]>(room)?, stream.alloc::<[u32; 2]>(room)?);
    let mut next_length = stream.alloc::<u32>(1)?;
    let (note_reached, look) = (gpu.load_function("note_reached")?, gpu.load_function("look_for_parents")?);
    let mut reached = stream.alloc::<u32>(vertices.div_ceil(32))?;

    let mut launch = stream.launch_builder(&start);
    launch.arg(&row_start).arg(&mut parent_on_gpu).arg(&mut queue).arg(&mut next_length);
    launch.arg(vertices as i32).arg(source as i32).launch(each_vertex)?;
    let mut length = stream.clone_dtoh(&next_length)?[0];
    while length > 0 {
        stream.memset_zeros(&mut next_length)?;
        if 32 * length as usize > vertices {
            let mut launch = stream.launch_builder(&note_reached);
            launch.arg(&parent_on_gpu).arg(&mut reached).arg(vertices as i32).launch(each_vertex)?;
            let mut launch = stream.launch_builder(&look);
            launch
                .arg(&row_start)
                .arg(&neighbours)
                .arg(&mut parent_on_gpu)
                .arg(&reached)
                .arg(vertices as i32);
            launch.arg(&mut next).arg(&mut next_length).launch(each_vertex)?;
        } else {
            let mut launch = stream.launch_builder(&expand);
            launch.arg(&row_start).arg(&neighbours).arg(&mut parent_on_gpu);
            launch.arg(&queue).arg(length).arg(&mut next).arg(&mut next_length).launch(warp_each(length))?;
        }
        length = stream.clone_dtoh(&next_length)?[0];
        std::mem::swap(&mut queue, &mut next);
    }
    stream.memcpy_dtoh(&parent_on_gpu, parent)
}
