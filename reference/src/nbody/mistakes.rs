//! The simulation with each known mistake made on purpose, in f64.

use super::system::{State, System, Vector, dot, minus, plus_scaled};

/// One way of getting it wrong.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Mistake {
    None,
    NoForce,
    WrongSign,
    OwnMass,
    /// The masses are indexed by the place in a tile of this many.
    MassInTile(usize),
    NoMass,
    /// A force where an acceleration was wanted.
    BothMasses,
    /// This power of `eps` stands where its square should.
    Softening(i32),
    NoSoftening,
    /// The softened distance is raised to this power, not to 3.
    Power(i32),
    /// Positions move with the old velocities, after the forces are found.
    OldVelocity,
    /// Positions move before the forces are found.
    DriftFirst,
    /// Half a kick, a drift and half a kick: a better method, but another one.
    Leapfrog,
    PositionsStay,
    ExtraSteps(isize),
    OneStepOnly,
    KickWithoutDt,
    DriftWithoutDt,
    VelocityReplaced,
    ForcesKept,
    ForcesPileUp,
    /// Only whole tiles of this many bodies pull.
    WholeTiles(usize),
    /// The last tile of this many is read to its end, where the tile before it still lies.
    StaleTail(usize),
    /// The last tile of this many is padded with copies of the last body, mass and all.
    RepeatedTail(usize),
    WithoutFirst,
    WithoutLast,
    /// Each pair pulls on only one of its bodies.
    OnlyLater,
    OnlyEarlier,
}

impl Mistake {
    fn acceleration(self, system: &System, position: &[Vector], i: usize) -> Vector {
        let n = system.len();
        let others = match self {
            Self::NoForce => 0..0,
            Self::WholeTiles(tile) => 0..n / tile * tile,
            Self::WithoutFirst => 1..n,
            Self::WithoutLast => 0..n - 1,
            Self::OnlyLater => i..n,
            Self::OnlyEarlier => 0..i,
            _ => 0..n,
        };
        let softening = match self {
            Self::Softening(power) => system.eps.powi(power),
            Self::NoSoftening => 0.0,
            _ => system.eps * system.eps,
        };
        let tail = match self {
            Self::StaleTail(tile) if n > tile => n - tile..n.next_multiple_of(tile) - tile,
            Self::RepeatedTail(tile) => n..n.next_multiple_of(tile),
            _ => 0..0,
        };
        others.chain(tail.map(|j| j.min(n - 1))).filter(|&j| j != i).fold([0.0; 3], |sum, j| {
            let mass = match self {
                Self::WrongSign => -system.mass[j],
                Self::OwnMass => system.mass[i],
                Self::MassInTile(tile) => system.mass[j % tile],
                Self::NoMass => 1.0,
                Self::BothMasses => system.mass[i] * system.mass[j],
                _ => system.mass[j],
            };
            let d = minus(position[j], position[i]);
            let r = (dot(d, d) + softening).sqrt();
            plus_scaled(sum, d, mass / if let Self::Power(power) = self { r.powi(power) } else { r * r * r })
        })
    }

    /// The end state of a solution that makes this mistake.
    pub fn simulate(self, system: &System) -> State {
        let advance = |values: &mut [Vector], rates: &[Vector], dt: f64| {
            values.iter_mut().zip(rates).for_each(|(value, &rate)| *value = plus_scaled(*value, rate, dt));
        };
        let forces = |position: &[Vector]| {
            (0..system.len()).map(|i| self.acceleration(system, position, i)).collect::<Vec<_>>()
        };
        let steps = match self {
            Self::ExtraSteps(extra) => system.steps.saturating_add_signed(extra),
            Self::OneStepOnly => 1,
            _ => system.steps,
        };
        let State { mut position, mut velocity } = system.start.clone();
        let dt = system.dt;
        let mut kept = vec![[0.0; 3]; system.len()];
        for step in 0..steps {
            if self == Self::DriftFirst {
                advance(&mut position, &velocity, dt);
            }
            match self {
                Self::ForcesKept if step > 0 => {}
                Self::ForcesPileUp => advance(&mut kept, &forces(&position), 1.0),
                _ => kept = forces(&position),
            }
            match self {
                Self::OldVelocity => advance(&mut position, &velocity, dt),
                Self::VelocityReplaced => velocity.fill([0.0; 3]),
                _ => {}
            }
            let kick = match self {
                Self::KickWithoutDt => 1.0,
                Self::Leapfrog => dt / 2.0,
                _ => dt,
            };
            advance(&mut velocity, &kept, kick);
            if !matches!(self, Self::DriftFirst | Self::OldVelocity | Self::PositionsStay) {
                advance(&mut position, &velocity, if self == Self::DriftWithoutDt { 1.0 } else { dt });
            }
            if self == Self::Leapfrog {
                advance(&mut velocity, &forces(&position), kick);
            }
        }
        State { position, velocity }
    }
}
