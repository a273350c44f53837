//! Answers a call, and keeps the last error. `library/calls.cpp` says what the words of each operation are.

use std::rc::Rc;

use super::state::{FailedCall, Kind, Session};
use super::work::{Graph, Work};
use crate::channel::{Call, Order};
use crate::status::{Failure, Outcome, Status, require};

/// Different failures that are remembered until the program asks about them.
const MAX_UNCHECKED: usize = 64;

impl Session {
    /// Fails only if the session is over.
    pub(super) fn answer(&mut self, call: Call) -> Outcome {
        // A fault or a callback comes in the middle of another call.
        let outer = std::mem::replace(&mut self.call, Rc::new(call));
        let outcome = match self.call.words {
            [clears, ..] if self.call.operation == "last error" => Ok(self.last_error(clears != 0)),
            _ => self.carry_out().map(|()| None).or_else(|failure| self.remember(failure).map(Some)),
        };
        self.call = outer;
        Ok(self.channel.send(&Order::Return(outcome?.map_or(0, |status| status as u32)))?)
    }

    fn last_error(&mut self, clears: bool) -> Option<Status> {
        let thread = self.call.thread;
        if self.unchecked.iter().any(|failed| failed.call.thread == thread) {
            let all = std::mem::take(&mut self.unchecked);
            let (checked, others): (Vec<_>, _) =
                all.into_iter().partition(|failed| failed.call.thread == thread);
            self.unchecked = others;
            checked.iter().for_each(|failed| self.explain(failed));
        }
        if clears { self.errors.remove(&thread) } else { self.errors.get(&thread).copied() }
    }

    fn remember(&mut self, failure: Failure) -> Outcome<Status> {
        let status = match failure {
            Failure::Refused(status, reason) => {
                let is_known = self.unchecked.iter().any(|known| known.call.stack == self.call.stack);
                if !is_known && self.unchecked.len() < MAX_UNCHECKED {
                    self.unchecked.push(FailedCall { call: Rc::clone(&self.call), status, reason });
                }
                status
            }
            Failure::Reported(status) => status,
            end => return Err(end),
        };
        self.errors.insert(self.call.thread, status);
        Ok(status)
    }

    fn carry_out(&mut self) -> Outcome {
        let call = Rc::clone(&self.call);
        let [a, b, c, d, e, ..] = call.words;
        match call.operation.as_str() {
            "hello" => self.greet(a, (b, c), d),
            "register code" => self.register_code(a, b),
            "register kernel" => self.register_kernel(a, b, (c, d)),
            "register variable" => self.register_variable(a, b, (c, d), e != 0),
            "load" => self.load(),
            "begin call" => self.begin_call(a),
            "end call" => self.end_call(),
            "fault" => self.fault(),
            "exit" => self.exit(a as i32),
            "lacks" => Err(self.lack(&format!("`{}`", call.name))),
            "constant" => self.store_int(a, b),
            "check device" => require(a as i32 == 0, Status::InvalidDevice),
            "attribute" => self.attribute(a, b, c),
            "properties" => self.properties(a, b, c),
            "reset" => self.reset(),
            _ => match self.context.sticky {
                Some(status) => Err(Failure::Reported(status)),
                None => self.use_context(&call),
            },
        }
    }

    /// The operations that fail once a kernel has crashed.
    fn use_context(&mut self, call: &Call) -> Outcome {
        let words = &call.words;
        let [a, b, c, d, e, ..] = *words;
        match call.operation.as_str() {
            "hint" => Ok(()),
            "allocate array" | "create texture" if self.is_on_card() => Err(self.lack_on_card("textures")),
            "set flags" => self.set_flags(a),
            "get flags" => self.get_flags(a),
            "set cache" => self.set_cache_preference(a),
            "get cache" => self.store_int(a, self.context.cache_preference),
            "set limit" => self.set_limit(a, b),
            "get limit" => self.limit(b).and_then(|value| self.store(a, value)),
            "synchronize" => self.wait_for_all(),

            "allocate" => self.allocate_into(a, b, Kind::Device),
            "allocate pitched" => self.allocate_pitched((a, b), c, d.saturating_mul(e)),
            "allocate pinned" => self.allocate_pinned(a, b, c),
            "allocate managed" => self.allocate_managed(a, b, c),
            "free" => self.free(a, None),
            "free later" => self.free(a, Some(b)),
            "free pinned" => self.free_pinned(a),
            "pin" => self.pin(a, b),
            "unpin" => self.unpin(a),
            "device pointer" => self.device_pointer(a, b),
            "managed hint" => self.check_managed(a),
            "memory info" => {
                self.store(a, self.machine.free_bytes()).and_then(|()| self.store(b, self.memory_bytes))
            }
            "memory type" => self.memory_type(a, b),
            "symbol address" => self.symbol(b).and_then(|variable| self.store(a, variable.start)),
            "symbol size" => self.symbol(b).and_then(|variable| self.store(a, variable.bytes)),
            "copy" => self.copy(words),
            "fill" => self.fill(words),

            "allocate array" => self.allocate_array(a, [b, c, d], e, &words[5..]),
            "free array" => self.free_array(a),
            "create texture" => self.create_texture(words),
            "destroy texture" => require(self.machine.destroy_texture(a) || a == 0, Status::InvalidValue),

            "create stream" => self.create_stream(a, b, c as i32),
            "destroy stream" => self.destroy_stream(a),
            "stream flags" => {
                self.stream(a).and_then(|stream| self.store_int(b, (!stream.is_blocking).into()))
            }
            "stream priority" => self.stream(a).and_then(|stream| self.store_int(b, stream.priority as u64)),
            "priorities" => self.priorities(a, b),
            "wait for stream" => self.wait_for_stream(a),
            "order" => self.order_after(a, b),
            "host function" => {
                self.submit(a, Work::HostFunction { function: b, arguments: [c, d, e] }).map(drop)
            }
            "create event" => self.create_event(a, b),
            "destroy event" => {
                require(self.context.events.remove(&a).is_some(), Status::InvalidResourceHandle)
            }
            "record" => self.record(a, b),
            "wait for event" => self.wait_for_event(a),
            "elapsed" => self.elapsed(a, b, c),

            "launch" => self.launch_of(words).and_then(|work| self.submit(words[9], work)).map(drop),
            "allow shared" => self.allow_shared(a, b),
            "describe kernel" => self.describe_kernel(a, b),
            "occupancy" => self.occupancy(a, b, c as i32, d),

            "begin capture" => self.begin_capture(a),
            "end capture" => self.end_capture(a, b),
            "is capturing" => {
                self.stream(a).and_then(|stream| self.store_int(b, stream.capture.is_some().into()))
            }
            "create graph" => self.add_graph(a, Graph::default()),
            "clone graph" => self.graph(b).cloned().and_then(|graph| self.add_graph(a, graph)),
            "destroy graph" => require(self.context.graphs.remove(&a).is_some(), Status::InvalidValue),
            "launch graph" => {
                self.graph(a).cloned().and_then(|graph| self.submit(b, Work::Graph(graph))).map(drop)
            }
            "graph nodes" => self.list_nodes(a, b, c),
            "add edges" => self.add_edges(a, b, c, d),
            "empty node" => self.add_node(Work::Graph(Graph::default())),
            "graph node" => self.graph(e).cloned().and_then(|child| self.add_node(Work::Graph(child))),
            "host node" => self.add_node(Work::HostFunction { function: e, arguments: [words[5], 0, 0] }),
            "copy node" => self.copy_of(&words[4..]).and_then(|work| self.add_node(work)),
            "kernel node" => self.launch_of(&words[4..]).and_then(|work| self.add_node(work)),
            _ => Err(self.lack(&format!("`{}`", call.name))),
        }
    }
}
