//! The machines that a course runs on: Slurm, Hadoop, and the doctor that examines them.

pub mod doctor;
pub mod hadoop;
pub mod slurm;
