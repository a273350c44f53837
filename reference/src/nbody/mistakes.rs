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
    /// Each pair is visited once, and its later body, or else its earlier one, is pulled with its own mass.
    ReactionMass {
        by_later: bool,
    },
    /// The same, where that body's pull has the right mass and the wrong sign.
    ReactionSign {
        by_later: bool,
    },
    /// They are changed in a copy, and the caller's stay as they were.
    VelocitiesKeptBack,
    PositionsKeptBack,
    /// Each pair pulls on only one of its bodies.
    OnlyLater,
    OnlyEarlier,
}

/// The mistakes of one solution.
#[derive(Debug, Clone, Copy)]
pub(super) struct Model(pub [Mistake; 2]);

impl Mistake {
    pub fn alone(self) -> Model {
        Model([self, Self::None])
    }
}

impl Model {
    fn has(self, mistake: Mistake) -> bool {
        self.0.contains(&mistake)
    }

    /// What `of` says of the first mistake that concerns it.
    fn choice<T>(self, of: impl Fn(Mistake) -> Option<T>) -> Option<T> {
        self.0.into_iter().find_map(of)
    }

    fn acceleration(self, system: &System, position: &[Vector], i: usize) -> Vector {
        let n = system.len();
        let others = self.choice(|mistake| match mistake {
            Mistake::NoForce => Some(0..0),
            Mistake::WholeTiles(tile) => Some(0..n / tile * tile),
            Mistake::WithoutFirst => Some(1..n),
            Mistake::WithoutLast => Some(0..n - 1),
            Mistake::OnlyLater => Some(i..n),
            Mistake::OnlyEarlier => Some(0..i),
            _ => None,
        });
        let softening = self.choice(|mistake| match mistake {
            Mistake::Softening(power) => Some(system.eps.powi(power)),
            Mistake::NoSoftening => Some(0.0),
            _ => None,
        });
        let tail = self.choice(|mistake| match mistake {
            Mistake::StaleTail(tile) if n > tile => Some(n - tile..n.next_multiple_of(tile) - tile),
            Mistake::RepeatedTail(tile) => Some(n..n.next_multiple_of(tile)),
            _ => None,
        });
        let power =
            self.choice(|mistake| if let Mistake::Power(power) = mistake { Some(power) } else { None });
        let sign = if self.has(Mistake::WrongSign) { -1.0 } else { 1.0 };
        let pulling = others.unwrap_or(0..n).chain(tail.unwrap_or(0..0).map(|j| j.min(n - 1)));
        pulling.filter(|&j| j != i).fold([0.0; 3], |sum, j| {
            let mass = self.choice(|mistake| match mistake {
                Mistake::OwnMass => Some(system.mass[i]),
                Mistake::ReactionMass { by_later } if by_later == (i > j) => Some(system.mass[i]),
                Mistake::ReactionSign { by_later } if by_later == (i > j) => Some(-system.mass[j]),
                Mistake::MassInTile(tile) => Some(system.mass[j % tile]),
                Mistake::NoMass => Some(1.0),
                Mistake::BothMasses => Some(system.mass[i] * system.mass[j]),
                _ => None,
            });
            let d = minus(position[j], position[i]);
            let r = (dot(d, d) + softening.unwrap_or(system.eps * system.eps)).sqrt();
            plus_scaled(
                sum,
                d,
                sign * mass.unwrap_or(system.mass[j]) / power.map_or(r * r * r, |power| r.powi(power)),
            )
        })
    }

    /// The end state of a solution that makes these mistakes.
    pub fn simulate(self, system: &System) -> State {
        let advance = |values: &mut [Vector], rates: &[Vector], dt: f64| {
            values.iter_mut().zip(rates).for_each(|(value, &rate)| *value = plus_scaled(*value, rate, dt));
        };
        let forces = |position: &[Vector]| {
            (0..system.len()).map(|i| self.acceleration(system, position, i)).collect::<Vec<_>>()
        };
        let steps = self.choice(|mistake| match mistake {
            Mistake::ExtraSteps(extra) => Some(system.steps.saturating_add_signed(extra)),
            Mistake::OneStepOnly => Some(1),
            _ => None,
        });
        let dt = system.dt;
        let kick = self.choice(|mistake| match mistake {
            Mistake::KickWithoutDt => Some(1.0),
            Mistake::Leapfrog => Some(dt / 2.0),
            _ => None,
        });
        let kick = kick.unwrap_or(dt);
        let drift = if self.has(Mistake::DriftWithoutDt) { 1.0 } else { dt };
        let State { mut position, mut velocity } = system.start.clone();
        let mut kept = vec![[0.0; 3]; system.len()];
        for step in 0..steps.unwrap_or(system.steps) {
            if self.has(Mistake::DriftFirst) {
                advance(&mut position, &velocity, drift);
            }
            if self.has(Mistake::ForcesPileUp) {
                advance(&mut kept, &forces(&position), 1.0);
            } else if step == 0 || !self.has(Mistake::ForcesKept) {
                kept = forces(&position);
            }
            if self.has(Mistake::OldVelocity) {
                advance(&mut position, &velocity, drift);
            }
            if self.has(Mistake::VelocityReplaced) {
                velocity.fill([0.0; 3]);
            }
            advance(&mut velocity, &kept, kick);
            if ![Mistake::DriftFirst, Mistake::OldVelocity, Mistake::PositionsStay]
                .into_iter()
                .any(|one| self.has(one))
            {
                advance(&mut position, &velocity, drift);
            }
            if self.has(Mistake::Leapfrog) {
                advance(&mut velocity, &forces(&position), kick);
            }
        }
        State {
            position: if self.has(Mistake::PositionsKeptBack) {
                system.start.position.clone()
            } else {
                position
            },
            velocity: if self.has(Mistake::VelocitiesKeptBack) {
                system.start.velocity.clone()
            } else {
                velocity
            },
        }
    }
}
