//! The results as charts: a ladder for each race, and a roofline and a sweep for each track.

use plotters::style::RGBColor;

use super::results::{Ceilings, Entry, Knob, LabResults, Race, Role, Sweep, TrackResults};
use crate::course::REFERENCE;
use crate::report::chart::{Axis, BLUE, Bar, Body, Chart, GRAY, GREEN, ORANGE, RED, Series, Stroke};
use crate::words::{duration, figure, trimmed};

const SKY: RGBColor = RGBColor(86, 180, 233);
const PINK: RGBColor = RGBColor(204, 121, 167);
const BLACK: RGBColor = RGBColor(0, 0, 0);
const PALE: RGBColor = RGBColor(205, 205, 205);
const RUNG_COLOURS: [RGBColor; 5] = [BLACK, PINK, ORANGE, SKY, BLUE];

pub fn charts(lab: &LabResults) -> Vec<Chart> {
    let of_track = |track: &TrackResults, ceilings: &Ceilings| {
        let plotter = Plotter { lab, track, ceilings };
        let ladders = track.races.iter().enumerate().map(|(number, race)| plotter.ladder(number, race));
        let roofline = track.races.first().and_then(|race| plotter.roofline(race));
        ladders
            .chain(roofline)
            .chain(track.sweep.iter().map(|sweep| plotter.sweep(sweep)))
            .collect::<Vec<_>>()
    };
    lab.tracks.iter().filter_map(|track| Some(of_track(track, track.ceilings.as_ref()?))).flatten().collect()
}

struct Plotter<'a> {
    lab: &'a LabResults,
    track: &'a TrackResults,
    ceilings: &'a Ceilings,
}

impl Plotter<'_> {
    fn chart(&self, name: &str, title: &str, input: &str, body: Body) -> Chart {
        let (lab, track) = (&self.lab.lab, self.track.track);
        let on_card = if self.lab.host_to_host { ", host to host" } else { ", kernels only" };
        let kernels = if self.ceilings.launch_seconds.is_some() { on_card } else { "" };
        Chart {
            name: format!("{lab}-{track}-{name}"),
            title: format!("{lab} {track}: {title}"),
            subtitle: format!("{input}. {}{kernels}", self.ceilings.hardware),
            body,
        }
    }

    /// A solution has the same colour in the roofline and the sweep.
    fn colour(&self, name: &str) -> RGBColor {
        let mut entries = self.track.races.iter().flat_map(|race| race.entries.iter().enumerate());
        match entries.find(|(_, entry)| entry.name == name) {
            Some((_, entry)) if entry.role == Role::Challenger => RED,
            Some(_) if name == REFERENCE => GREEN,
            Some((rank, _)) => RUNG_COLOURS[rank % RUNG_COLOURS.len()],
            None => GRAY,
        }
    }

    fn ladder(&self, number: usize, race: &Race) -> Chart {
        let bar = |(entry, rate): (&Entry, f64)| {
            let colour = match entry.role {
                Role::Rung if entry.name == REFERENCE => GREEN,
                Role::Rung => BLUE,
                Role::Challenger => RED,
                Role::Peer => ORANGE,
            };
            Bar {
                label: entry.name.clone(),
                value: rate,
                text: format!("{} ({})", figure(rate / 1e9), duration(race.work / rate)),
                colour,
            }
        };
        let roof = self.lab.flops_per_work.map(|flops| {
            let (value, by_memory) = race.roof(self.ceilings, flops);
            let label = match by_memory {
                true => format!("copy at {} bytes each", trimmed(race.plain_bytes() / race.work)),
                false => format!("peak at {flops} flops each"),
            };
            Bar { label, value, text: figure(value / 1e9), colour: PALE }
        });
        let name = if number == 0 { "ladder".to_owned() } else { format!("ladder-{}", number + 1) };
        self.chart(
            &name,
            &format!("billion {} a second", self.lab.unit),
            &race.title(),
            Body::Bars(race.rates().map(bar).chain(roof).collect()),
        )
    }

    /// A rung whose traffic the lab has counted stands above its own intensity. The others stand above that of the
    /// plainest such rung, or else of the problem: how much it must compute for each byte that it must move.
    fn roofline(&self, race: &Race) -> Option<Chart> {
        let flops = self.lab.flops_per_work?;
        let intensity = |entry: &Entry| race.work * flops / entry.bytes.unwrap_or(race.plain_bytes());
        let (peak, bandwidth) =
            (self.ceilings.flops_per_second(race.precision) / 1e9, self.ceilings.copy_bytes_per_second / 1e9);
        let ridge = peak / bandwidth;
        let all = race.entries.iter().map(intensity);
        let (left, right) = (all.clone().fold(ridge, f64::min) / 4.0, all.fold(ridge, f64::max) * 4.0);
        let roof = Series {
            label: format!("roof: {} GB/s, {} GFLOP/s", figure(bandwidth), figure(peak)),
            colour: GRAY,
            stroke: Stroke::Dashed,
            points: vec![(left, left * bandwidth), (ridge, peak), (right, peak)],
        };
        let dots = race.rates().filter(|(entry, _)| entry.role != Role::Peer).map(|(entry, rate)| Series {
            label: format!("{}: {}", entry.name, figure(rate * flops / 1e9)),
            colour: self.colour(&entry.name),
            stroke: Stroke::Dots,
            points: vec![(intensity(entry), rate * flops / 1e9)],
        });
        let (x, y) =
            (Axis::logarithmic("flops for each byte to or from memory"), Axis::logarithmic("GFLOP/s"));
        Some(self.chart(
            "roofline",
            "roofline",
            &race.title(),
            Body::Lines { x, y, series: dots.chain([roof]).collect() },
        ))
    }

    fn sweep(&self, sweep: &Sweep) -> Chart {
        let ticks: Vec<_> = sweep.settings().into_iter().map(|setting| setting as f64).collect();
        let curves = sweep
            .curves
            .iter()
            .map(|curve| (curve, Stroke::Dots))
            .chain(sweep.control.iter().map(|curve| (curve, Stroke::Rings)));
        let series = curves.map(|(curve, stroke)| Series {
            label: curve.name.clone(),
            colour: self.colour(&curve.name),
            stroke,
            points: sweep.values(curve).into_iter().map(|(setting, value)| (setting as f64, value)).collect(),
        });
        let mut series: Vec<_> = series.collect();
        let linear = |label: String| Axis { label, logarithmic: false, ticks: Vec::new() };
        let (name, title, x, y) = match sweep.knob {
            Knob::Threads => {
                let points = ticks.iter().map(|&threads| (threads, threads)).collect();
                series.push(Series {
                    label: "ideal".to_owned(),
                    colour: PALE,
                    stroke: Stroke::Dashed,
                    points,
                });
                (
                    "threads",
                    "speedup by threads",
                    linear("threads".to_owned()),
                    linear("speedup over one thread".to_owned()),
                )
            }
            Knob::Block => (
                "blocks",
                "speed by block size",
                Axis::logarithmic("threads in a block"),
                linear(format!("billion {} a second", self.lab.unit)),
            ),
        };
        self.chart(name, title, &sweep.input, Body::Lines { x: Axis { ticks, ..x }, y, series })
    }
}
