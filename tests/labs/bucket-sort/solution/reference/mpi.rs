use mpi::datatype::{Partition, PartitionMut};
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

fn starts(counts: &[i32]) -> Vec<i32> {
    counts.iter().scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count))).collect()
}

pub fn sort(world: &SimpleCommunicator, keys: &[u64], sorted: &mut [u64], largest: &mut [u64]) -> usize {
    let ranks = world.size() as usize;
    let mut own = keys.to_vec();
    own.sort_unstable();
    let (mut sent, mut received) = (vec![0; ranks], vec![0; ranks]);
    own.iter().for_each(|&key| sent[((u128::from(key) * ranks as u128) >> 64) as usize] += 1);
    world.all_to_all_into(&sent, &mut received);
    let filled = received.iter().sum::<i32>() as usize;
    world.all_to_all_varcount_into(
        &Partition::new(&own[..], &sent[..], starts(&sent)),
        &mut PartitionMut::new(&mut sorted[..filled], &received[..], starts(&received)),
    );
    sorted[..filled].sort();
    let last = own.last().copied().unwrap_or(0);
    let mut all = vec![0_u64; ranks];
    world.all_gather_into(&last, &mut all);
    largest[0] = all.into_iter().max().unwrap_or(0);
    filled
}
