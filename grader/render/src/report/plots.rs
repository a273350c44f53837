//! The charts of a lab's report, from its stored measurements.

use parlab_base::format::{duration, figure};
use parlab_base::stats;
use parlab_lab::{BASELINE, REFERENCE, Track};
use parlab_reference::Precision;
use parlab_report::trajectory::Trajectory;
use parlab_report::{LabReport, Machine, Measurement, SOLUTION, Timing, TrackReport};
use plotters::style::RGBColor;

use super::timeline;
use crate::canvas::{BLUE, GRAY, GREEN, ORANGE, RED};
use crate::chart::{Axis, Bar, Body, Chart, Series, Stroke};
use crate::trajectory;

pub fn charts(lab: &LabReport, machine: &Machine) -> Vec<Chart> {
    let plotter = Plotter { lab, machine };
    let timed: Vec<(Track, &Timing)> =
        lab.tracks.iter().filter_map(|track| Some((track.track, track.timing.as_ref()?))).collect();
    if let [(track, timing @ Timing { mpi: Some(mpi), .. })] = timed[..] {
        let own = super::mpi::charts(lab, machine, timing, mpi);
        return own.into_iter().chain(plotter.ladders(track, timing)).collect();
    }
    let mut precisions: Vec<_> = timed
        .iter()
        .flat_map(|(_, timing)| &timing.measurements)
        .map(|measurement| measurement.precision)
        .collect();
    precisions.sort();
    precisions.dedup();
    let timeline = |track: &TrackReport| {
        Some(timeline::chart(track.timeline.as_ref()?, &lab.lab, track.device.as_ref()?))
    };
    let mut charts: Vec<_> = lab.tracks.iter().filter_map(timeline).collect();
    charts.extend(precisions.into_iter().map(|precision| plotter.throughput(&timed, precision)));
    for &(track, timing) in &timed {
        charts.extend(if timing.set_up.is_some() {
            plotter.gpu_time(timing)
        } else {
            plotter.speedup(&timing.on_threads_input())
        });
        charts.extend(plotter.ladders(track, timing));
    }
    let estimates = lab.tracks.iter().filter_map(|track| track.estimate.as_ref());
    charts.extend(estimates.flat_map(|ladder| crate::estimate::plots::charts(lab, ladder)));
    // Work that gave no answer has no path, and the band alone says nothing of it.
    let has_a_path = |trajectory: &&Trajectory| {
        trajectory.paths.iter().any(|path| path.errors.iter().any(Option::is_some))
    };
    charts.extend(
        lab.trajectory
            .iter()
            .filter(has_a_path)
            .map(|trajectory| trajectory::error_chart(trajectory, &lab.lab)),
    );
    charts
}

/// A solution's speedup and its time. Points in proportion may follow from the fastest samples, so then those show too.
pub fn bar_text(timing: &Timing, measurement: &Measurement, baseline: &Measurement) -> String {
    let seconds = measurement.judged_seconds();
    let about = if baseline.estimate || measurement.estimate { "~" } else { "" };
    let is_in_proportion = timing.plain.as_ref().is_none_or(|plain| *plain == timing.par);
    let is_compared = [SOLUTION, &timing.par].contains(&measurement.solution.as_str());
    let fastest =
        measurement.judged_times().into_iter().reduce(f64::min).filter(|_| is_in_proportion && is_compared);
    let fastest = fastest.map(|fastest| format!(" (best {})", duration(fastest))).unwrap_or_default();
    format!("{about}{}x, {}{fastest}", figure(baseline.seconds() / seconds), duration(seconds))
}

struct Plotter<'a> {
    lab: &'a LabReport,
    machine: &'a Machine,
}

impl Plotter<'_> {
    fn chart(&self, name: &str, title: &str, timing: Option<&Timing>, body: Body) -> Chart {
        let precision = timing
            .and_then(|timing| timing.scored_precision)
            .map(|precision| format!(", {precision}"))
            .unwrap_or_default();
        let input = timing.map(|timing| format!("{}{precision}. ", timing.scored_input)).unwrap_or_default();
        Chart {
            name: format!("{}-{name}", self.lab.lab),
            title: format!("{}: {title}", self.lab.lab),
            subtitle: format!("{input}{}", self.machine),
            body,
        }
    }

    /// The solution and the reference, or one of them if they are the same, with their names in a legend.
    fn rivals(&self, timing: &Timing, colours: [RGBColor; 2]) -> Vec<(&'static str, &str, RGBColor)> {
        let all = [(REFERENCE, REFERENCE, colours[1]), (SOLUTION, self.lab.solution.as_str(), colours[0])];
        all.into_iter().skip(usize::from(timing.same_as.as_deref() == Some(REFERENCE))).collect()
    }

    fn throughput(&self, timed: &[(Track, &Timing)], precision: Option<Precision>) -> Chart {
        let line = |timing: &Timing, name: &str, seconds: fn(&Measurement) -> f64| -> Vec<(f64, f64)> {
            let measured = timing.of(name).filter(|known| {
                known.precision == precision && known.threads == timing.cores && !known.estimate
            });
            measured.map(|known| (known.size, known.work / seconds(known) / 1e9)).collect()
        };
        let mut series = Vec::new();
        for &(track, timing) in timed.iter().rev() {
            for (name, label, colour) in
                self.rivals(timing, if track == Track::Gpu { [RED, GREEN] } else { [BLUE, ORANGE] })
            {
                let mut add = |place: &str, stroke, seconds| {
                    series.push(Series {
                        label: format!("{label}, {place}"),
                        colour,
                        stroke,
                        points: line(timing, name, seconds),
                    })
                };
                if track == Track::Gpu && !timing.is_of_kernels() {
                    add("GPU, host to host", Stroke::Dots, Measurement::seconds);
                } else if track == Track::Gpu {
                    add("GPU kernels", Stroke::Dots, Measurement::judged_seconds);
                    add("GPU with copies", Stroke::Rings, Measurement::seconds);
                } else {
                    add("CPU", Stroke::Dots, Measurement::seconds);
                }
            }
        }
        let baseline =
            timed.first().map(|(_, timing)| line(timing, BASELINE, Measurement::seconds)).unwrap_or_default();
        series.push(Series {
            label: "sequential baseline".to_owned(),
            colour: GRAY,
            stroke: Stroke::Dots,
            points: baseline,
        });
        let mut ticks: Vec<f64> =
            series.iter().flat_map(|series| &series.points).map(|point| point.0).collect();
        ticks.sort_by(f64::total_cmp);
        ticks.dedup_by(|next, last| *next < 1.5 * *last);
        let x = Axis { ticks, ..Axis::logarithmic(&self.lab.unit.size) };
        let y = Axis::logarithmic(format!("billion {} a second", self.lab.unit.work));
        let (suffix, in_precision) = precision
            .map(|precision| (format!("-{precision}"), format!(", {precision}")))
            .unwrap_or_default();
        self.chart(
            &format!("throughput{suffix}"),
            &format!("throughput against size{in_precision}"),
            None,
            Body::Lines { x, y, series },
        )
    }

    fn speedup(&self, timing: &Timing) -> Option<Chart> {
        let baseline = timing.scored(BASELINE)?;
        let cores = timing.cores as f64;
        let curve = |speedup: &dyn Fn(f64) -> f64| {
            (0..=16)
                .map(|step| cores.powf(f64::from(step) / 16.0))
                .map(|threads| (threads, speedup(threads)))
                .collect()
        };
        let mut series = Vec::new();
        let mut ideals = Vec::new();
        let mut ticks = Vec::new();
        for (name, label, colour) in self.rivals(timing, [BLUE, ORANGE]) {
            let times = timing.scaling(name);
            let points: Vec<_> =
                times.iter().map(|&(threads, seconds)| (threads, baseline.seconds() / seconds)).collect();
            let Some((&(_, alone), &(_, top))) = points.first().zip(points.last()) else { continue };
            ticks.extend(points.iter().map(|point| point.0));
            series.push(Series {
                label: format!("{label}: {}x on one thread, {}x on {cores}", figure(alone), figure(top)),
                colour,
                stroke: Stroke::Dots,
                points,
            });
            let label = if ideals.is_empty() { "ideal: every thread as fast as the first" } else { "" };
            let points = curve(&|threads| alone * threads);
            ideals.push(Series { label: label.to_owned(), colour: GRAY, stroke: Stroke::Dashed, points });
            if let Some(serial) = stats::serial_share(&times) {
                let label = format!("Amdahl fit: {:.1}% serial", 100.0 * serial);
                series.push(Series {
                    label,
                    colour,
                    stroke: Stroke::Dashed,
                    points: curve(&|threads| alone * stats::amdahl(serial, threads)),
                });
            }
        }
        series.extend(ideals);
        ticks.sort_by(f64::total_cmp);
        ticks.dedup();
        let y = Axis::logarithmic(if baseline.estimate {
            "speedup over the baseline (estimated)"
        } else {
            "speedup over the sequential baseline"
        });
        Some(self.chart(
            "speedup",
            "speedup against threads",
            Some(timing),
            Body::Lines { x: Axis { ticks, ..Axis::logarithmic("threads") }, y, series },
        ))
    }

    fn gpu_time(&self, timing: &Timing) -> Option<Chart> {
        let set_up = timing.set_up?;
        let own = timing.scored(SOLUTION).filter(|own| !own.estimate)?;
        let copy_in = own.median(|sample| sample.copy_in_seconds)?;
        let copy_out = own.median(|sample| sample.copy_out_seconds)?;
        let kernels = own.median(|sample| sample.kernel_seconds)?;
        let mut parts = vec![
            ("start-up, once", set_up.start_seconds, GRAY),
            ("compile, once", set_up.compile_seconds, GRAY),
            ("copy in", copy_in, ORANGE),
            ("kernels", kernels, RED),
            ("copy out", copy_out, ORANGE),
            ("host code and allocation", (own.seconds() - copy_in - kernels - copy_out).max(0.0), BLUE),
        ];
        if own.host_to_host {
            // The parts may overlap, and then the rest is unknown.
            parts.pop();
            parts[2].0 = "copies in, with their waits";
            parts[4].0 = "copies out, with their waits";
            parts.push(("the whole call", own.seconds(), BLUE));
        }
        if set_up.pin_seconds > 0.0 {
            parts.insert(2, ("pinning, once", set_up.pin_seconds, GRAY));
        }
        let bars = parts.into_iter().map(|(label, value, colour)| Bar {
            label: label.to_owned(),
            value,
            text: duration(value),
            colour,
        });
        Some(self.chart("gpu-time", "where the GPU's time goes", Some(timing), Body::Bars(bars.collect())))
    }

    /// One for each scored input.
    fn ladders(&self, track: Track, timing: &Timing) -> Vec<Chart> {
        let chart = |(number, timing): (usize, Timing)| {
            let suffix = if number == 1 { String::new() } else { format!("-{number}") };
            self.ladder(track, &timing, &suffix)
        };
        (1..).zip(timing.for_each_scored_input()).filter_map(chart).collect()
    }

    fn ladder(&self, track: Track, timing: &Timing, suffix: &str) -> Option<Chart> {
        let baseline = timing.scored(BASELINE)?;
        let own = timing.same_as.is_none().then_some(SOLUTION);
        let bar = |name: &str| {
            let measurement = timing.scored(name)?;
            let value = baseline.seconds() / measurement.judged_seconds();
            let label = match name {
                SOLUTION => self.lab.solution.clone(),
                _ => timing.label(name),
            };
            let colour = if measurement.solution == SOLUTION { BLUE } else { GRAY };
            Some(Bar { label, value, text: bar_text(timing, measurement, baseline), colour })
        };
        let bars = timing.rungs.iter().map(String::as_str).chain(own).filter_map(bar).collect();
        let title = format!("the {track} ladder, as speedup over {}", timing.baseline_name());
        Some(self.chart(&format!("{track}-ladder{suffix}"), &title, Some(timing), Body::Bars(bars)))
    }
}
