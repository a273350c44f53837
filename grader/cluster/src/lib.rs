//! The machines that a course runs on: Slurm, Hadoop, and the doctor that checks their health.

pub mod doctor;
pub mod hadoop;
pub mod slurm;
