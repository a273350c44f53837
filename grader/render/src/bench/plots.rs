//! The results as charts: a ladder for each race, and a roofline and a sweep for each track.

use parlab_base::format::{duration, figure, trimmed};
use parlab_lab::REFERENCE;
use parlab_report::bench::{
    CandidateKind, CandidateTimes, Ceilings, Comparison, LabResults, Sweep, SweepAxis, TrackResults,
};
use plotters::style::RGBColor;

use crate::canvas::{BLUE, GRAY, GREEN, ORANGE, PURPLE, RED, SKY};
use crate::chart::{Axis, Bar, Body, Chart, Series, Stroke};

const BLACK: RGBColor = RGBColor(0, 0, 0);
const PALE: RGBColor = RGBColor(205, 205, 205);
const RUNG_COLOURS: [RGBColor; 5] = [BLACK, PURPLE, ORANGE, SKY, BLUE];

pub fn charts(lab: &LabResults) -> Vec<Chart> {
    let of_track = |track: &TrackResults, ceilings: &Ceilings| {
        let plotter = Plotter { lab, track, ceilings };
        let ladders = track
            .comparisons
            .iter()
            .enumerate()
            .map(|(number, comparison)| plotter.ladder(number, comparison));
        let roofline = track.comparisons.first().and_then(|comparison| plotter.roofline(comparison));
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
        let lab = &self.lab.lab;
        let track = self.track.track;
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
        let mut entries =
            self.track.comparisons.iter().flat_map(|comparison| comparison.entries.iter().enumerate());
        match entries.find(|(_, entry)| entry.name == name) {
            Some((_, entry)) if entry.role == CandidateKind::Challenger => RED,
            Some(_) if name == REFERENCE => GREEN,
            Some((rank, _)) => RUNG_COLOURS[rank % RUNG_COLOURS.len()],
            None => GRAY,
        }
    }

    fn ladder(&self, number: usize, comparison: &Comparison) -> Chart {
        let bar = |(entry, rate): (&CandidateTimes, f64)| {
            let colour = match entry.role {
                CandidateKind::Rung if entry.name == REFERENCE => GREEN,
                CandidateKind::Rung => BLUE,
                CandidateKind::Challenger => RED,
                CandidateKind::Peer => ORANGE,
            };
            Bar {
                label: entry.name.clone(),
                value: rate,
                text: format!("{} ({})", figure(rate / 1e9), duration(comparison.work / rate)),
                colour,
            }
        };
        let roof = self.lab.flops_per_work.map(|flops| {
            let (value, by_memory) = comparison.roof(self.ceilings, flops);
            let label = match by_memory {
                true => format!("copy at {} bytes each", trimmed(comparison.plain_bytes() / comparison.work)),
                false => format!("peak at {flops} flops each"),
            };
            Bar { label, value, text: figure(value / 1e9), colour: PALE }
        });
        let name = if number == 0 { "ladder".to_owned() } else { format!("ladder-{}", number + 1) };
        self.chart(
            &name,
            &format!("billion {} a second", self.lab.unit),
            &comparison.title(),
            Body::Bars(comparison.rates().map(bar).chain(roof).collect()),
        )
    }

    /// A rung whose traffic the lab has counted stands above its own intensity. The others stand above that of the
    /// plainest such rung, or else of the problem: how much it must compute for each byte that it must move.
    fn roofline(&self, comparison: &Comparison) -> Option<Chart> {
        let flops = self.lab.flops_per_work?;
        let intensity = |entry: &CandidateTimes| {
            comparison.work * flops / entry.bytes.unwrap_or(comparison.plain_bytes())
        };
        let peak = self.ceilings.flops_per_second(comparison.precision) / 1e9;
        let bandwidth = self.ceilings.copy_bytes_per_second / 1e9;
        let ridge = peak / bandwidth;
        let all = comparison.entries.iter().map(intensity);
        let left = all.clone().fold(ridge, f64::min) / 4.0;
        let right = all.fold(ridge, f64::max) * 4.0;
        let roof = Series {
            label: format!("roof: {} GB/s, {} GFLOP/s", figure(bandwidth), figure(peak)),
            colour: GRAY,
            stroke: Stroke::Dashed,
            points: vec![(left, left * bandwidth), (ridge, peak), (right, peak)],
        };
        let dots =
            comparison.rates().filter(|(entry, _)| entry.role != CandidateKind::Peer).map(|(entry, rate)| {
                Series {
                    label: format!("{}: {}", entry.name, figure(rate * flops / 1e9)),
                    colour: self.colour(&entry.name),
                    stroke: Stroke::Dots,
                    points: vec![(intensity(entry), rate * flops / 1e9)],
                }
            });
        let x = Axis::logarithmic("flops for each byte to or from memory");
        let y = Axis::logarithmic("GFLOP/s");
        Some(self.chart(
            "roofline",
            "roofline",
            &comparison.title(),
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
            SweepAxis::Threads => {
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
            SweepAxis::Block => (
                "blocks",
                "speed by block size",
                Axis::logarithmic("threads in a block"),
                linear(format!("billion {} a second", self.lab.unit)),
            ),
        };
        self.chart(name, title, &sweep.input, Body::Lines { x: Axis { ticks, ..x }, y, series })
    }
}
