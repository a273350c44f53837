//! Breadth-first search on the GPU: the host's side. It works as it is, so begin with kernel.cu.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

/// Copies the graph to the GPU, and launches a thread for each vertex once for each level, until one finds nothing.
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
    let (mut frontier, mut next) = (stream.alloc::<u8>(vertices)?, stream.alloc::<u8>(vertices)?);
    let mut found = stream.alloc::<i32>(1)?;

    let mut launch = stream.launch_builder(&start);
    launch.arg(&mut parent_on_gpu).arg(&mut frontier);
    launch.arg(vertices as i32).arg(source as i32).launch(each_vertex)?;
    loop {
        stream.memset_zeros(&mut next)?;
        stream.memset_zeros(&mut found)?;
        let mut launch = stream.launch_builder(&expand);
        launch.arg(&row_start).arg(&neighbours).arg(&mut parent_on_gpu);
        launch.arg(&frontier).arg(&mut next).arg(&mut found).arg(vertices as i32).launch(each_vertex)?;
        if stream.clone_dtoh(&found)?[0] == 0 {
            break;
        }
        std::mem::swap(&mut frontier, &mut next);
    }
    stream.memcpy_dtoh(&parent_on_gpu, parent)
}
