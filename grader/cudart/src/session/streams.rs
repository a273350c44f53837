//! Streams and events, the default stream's ordering, and what happens when the host waits.

use parlab_sim as sim;

use super::state::{Context, Event, Session, Stream};
use super::work::Work;
use crate::status::{Failure, Outcome, Status, require};

/// `cudaStreamLegacy` and `cudaStreamPerThread`.
const LEGACY: u64 = 1;
const PER_THREAD: u64 = 2;
const GREATEST_PRIORITY: i32 = -5;
const UNTIMED_FLAG: u64 = 2;

impl Session {
    fn new_stream(&mut self, is_blocking: bool, priority: i32) -> Stream {
        let machine = &mut self.machine;
        let mut is_idle =
            |stream: &Stream| machine.record(stream.queue).is_ok_and(|end| machine.has_waited_for(&end));
        let queue = match self.context.retired.iter().position(&mut is_idle) {
            Some(index) => self.context.retired.swap_remove(index).queue,
            None => self.machine.create_stream(),
        };
        Stream { queue, is_blocking, priority, capture: None }
    }

    /// The key of a stream in the table. The streams that need no creating are entered on first use.
    pub(super) fn stream_key(&mut self, handle: u64) -> Outcome<u64> {
        let key = match handle {
            0 if !self.per_thread_stream => LEGACY,
            0 | PER_THREAD => u64::MAX - self.call.thread,
            _ => handle,
        };
        if !self.context.streams.contains_key(&key) {
            let stream = match (key, handle) {
                (LEGACY, _) => {
                    Stream { queue: sim::Stream::DEFAULT, is_blocking: true, priority: 0, capture: None }
                }
                (_, 0 | PER_THREAD) => self.new_stream(true, 0),
                _ => {
                    return Err(Status::InvalidResourceHandle
                        .because("the stream was never created, or has been destroyed"));
                }
            };
            self.context.streams.insert(key, stream);
        }
        Ok(key)
    }

    pub(super) fn stream(&mut self, handle: u64) -> Outcome<Stream> {
        self.stream_key(handle).map(|key| self.context.streams[&key].clone())
    }

    pub(super) fn create_stream(&mut self, to: u64, flags: u64, priority: i32) -> Outcome {
        require(flags <= 1, Status::InvalidValue)?;
        let (handle, stream) =
            (self.new_handle(), self.new_stream(flags == 0, priority.clamp(GREATEST_PRIORITY, 0)));
        self.context.streams.insert(handle, stream);
        self.store(to, handle)
    }

    pub(super) fn destroy_stream(&mut self, handle: u64) -> Outcome {
        require(handle > PER_THREAD, Status::InvalidResourceHandle)?;
        let key = self.stream_key(handle)?;
        self.context.retired.extend(self.context.streams.remove(&key));
        Ok(())
    }

    pub(super) fn priorities(&mut self, least: u64, greatest: u64) -> Outcome {
        let wanted = [(least, 0), (greatest, GREATEST_PRIORITY)].into_iter().filter(|&(to, _)| to != 0);
        wanted.into_iter().try_for_each(|(to, priority)| self.store_int(to, priority as u64))
    }

    /// Puts the next work on `stream` after all that the default stream's rules put before it.
    fn line_up(&mut self, stream: &Stream) -> Outcome<sim::Stream> {
        let Context { streams, retired, .. } = &self.context;
        let blocking =
            streams.values().chain(retired).filter(|other| other.is_blocking).map(|other| other.queue);
        let earlier: Vec<_> = match stream.queue {
            sim::Stream::DEFAULT => blocking.collect(),
            _ => stream.is_blocking.then_some(sim::Stream::DEFAULT).into_iter().collect(),
        };
        for other in earlier {
            let end = self.machine.record(other)?;
            self.machine.wait(stream.queue, &end)?;
            self.trace_order(stream.queue, other)?;
            let until = self.end_of(other);
            self.delay(stream.queue, until);
        }
        Ok(stream.queue)
    }

    /// Does `work`, or adds it to the graph that the stream is capturing. Returns whether it was done.
    pub(super) fn submit(&mut self, handle: u64, work: Work) -> Outcome<bool> {
        let stream = self.stream(handle)?;
        if let Some(graph) = stream.capture {
            return self.push_node(graph, work, Vec::new()).map(|_| false);
        }
        let queue = self.line_up(&stream)?;
        self.run(queue, &work).map(|()| true)
    }

    pub(super) fn run(&mut self, queue: sim::Stream, work: &Work) -> Outcome {
        if self.context.crash.is_none() && self.lab.is_some() && !self.trace_work(queue, work)? {
            return Ok(());
        }
        self.time_transfer(queue, work);
        match *work {
            // Nothing runs after a crash.
            _ if self.context.crash.is_some() => Ok(()),
            Work::Launch(ref launch) => self.run_kernel(queue, launch),
            Work::Copy { to, from } => self.run_copy(queue, to, from),
            Work::Fill { region, value } => self.run_fill(queue, region, value),
            Work::Graph(ref graph) => self.run_graph(queue, graph),
            Work::HostFunction { function, arguments } => {
                self.machine.synchronize(queue)?;
                self.after_wait(Some(queue))?;
                self.order(&crate::channel::Order::CallBack { function, arguments }).map(drop)
            }
        }
    }

    pub(super) fn wait_for_stream(&mut self, handle: u64) -> Outcome {
        let stream = self.stream(handle)?;
        require(stream.capture.is_none(), Status::StreamCaptureUnsupported)?;
        let queue = self.line_up(&stream)?;
        self.machine.synchronize(queue)?;
        let until = self.end_of(queue);
        self.delay_host(Some(until));
        self.after_wait(Some(queue))
    }

    pub(super) fn wait_for_all(&mut self) -> Outcome {
        self.machine.synchronize_all();
        self.delay_host(None);
        self.after_wait(None)
    }

    /// The host gets its memory back, and hears of what the kernels printed and of a crash.
    fn after_wait(&mut self, queue: Option<sim::Stream>) -> Outcome {
        self.trace_wait(queue)?;
        self.stop_watching_finished()?;
        if let Some((text, _)) = self.context.printed.take() {
            self.print(&text)?;
        }
        self.context.sticky = self.context.crash;
        self.context.sticky.map_or(Ok(()), |status| Err(Failure::Reported(status)))
    }

    pub(super) fn create_event(&mut self, to: u64, flags: u64) -> Outcome {
        require(flags < 8, Status::InvalidValue)?;
        let handle = self.new_handle();
        self.context.events.insert(handle, Event { is_timed: flags & UNTIMED_FLAG == 0, ..Event::default() });
        self.store(to, handle)
    }

    fn event(&mut self, handle: u64) -> Outcome<&mut Event> {
        let unknown =
            || Status::InvalidResourceHandle.because("the event was never created, or has been destroyed");
        self.context.events.get_mut(&handle).ok_or_else(unknown)
    }

    pub(super) fn record(&mut self, event: u64, stream: u64) -> Outcome {
        let stream = self.stream(stream)?;
        self.event(event)?.capture = stream.capture;
        if stream.capture.is_none() {
            let queue = self.line_up(&stream)?;
            self.event(event)?.queue = Some(queue);
            self.event(event)?.recorded = Some((self.machine.record(queue)?, self.end_of(queue)));
        }
        Ok(())
    }

    /// `cudaStreamWaitEvent`. An event of a capture draws the stream into that capture.
    pub(super) fn order_after(&mut self, stream: u64, event: u64) -> Outcome {
        let (key, event) = (self.stream_key(stream)?, self.event(event)?.clone());
        let is_open =
            |graph: &u64| self.context.graphs.get(graph).is_some_and(|graph| graph.captured_by.is_some());
        if let Some(graph) = event.capture.filter(is_open) {
            self.context.streams.entry(key).and_modify(|stream| stream.capture = Some(graph));
        } else if let Some((point, time)) = &event.recorded {
            let queue = self.context.streams[&key].queue;
            self.delay(queue, *time);
            self.machine.wait(queue, point)?;
            event.queue.map_or(Ok(()), |other| self.trace_order(queue, other))?;
        }
        Ok(())
    }

    pub(super) fn wait_for_event(&mut self, event: u64) -> Outcome {
        let Some((point, time)) = self.event(event)?.recorded.clone() else { return Ok(()) };
        self.delay_host(Some(time));
        self.machine.synchronize_event(&point);
        let queue = self.event(event)?.queue;
        self.after_wait(queue)
    }

    pub(super) fn elapsed(&mut self, to: u64, start: u64, end: u64) -> Outcome {
        let mut time = |handle| {
            let event = self.event(handle)?;
            let unusable =
                || Status::InvalidResourceHandle.because("an event was never recorded, or has no timing");
            event.recorded.as_ref().filter(|_| event.is_timed).map(|&(_, time)| time).ok_or_else(unusable)
        };
        let (start, end) = (time(start)?, time(end)?);
        let (seconds, note) = ((end - start) as f32, self.note_on_events());
        self.log().add_note(note);
        self.store_int(to, (seconds * 1e3).to_bits().into())
    }
}
