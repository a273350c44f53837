//! Graphs. Their nodes run one after another on the stream of the launch, in an order that the edges allow.

use std::collections::HashSet;
use std::rc::Rc;

use parlab_sim as sim;

use super::state::Session;
use super::work::{Graph, Node, Work};
use crate::status::{Outcome, Status, require};

impl Session {
    pub(super) fn graph(&mut self, handle: u64) -> Outcome<&mut Graph> {
        let unknown = || Status::InvalidValue.because("the graph was never created, or has been destroyed");
        self.context.graphs.get_mut(&handle).ok_or_else(unknown)
    }

    pub(super) fn add_graph(&mut self, to: u64, graph: Graph) -> Outcome {
        let handle = self.new_handle();
        self.context.graphs.insert(handle, graph);
        self.store(to, handle)
    }

    pub(super) fn begin_capture(&mut self, stream: u64) -> Outcome {
        let key = self.stream_key(stream)?;
        if self.context.streams[&key].queue == sim::Stream::DEFAULT {
            return Err(
                Status::StreamCaptureUnsupported.because("the default stream cannot be captured; create one")
            );
        }
        require(self.context.streams[&key].capture.is_none(), Status::IllegalState)?;
        let graph = self.new_handle();
        self.context.graphs.insert(graph, Graph { nodes: Vec::new(), captured_by: Some(key) });
        self.context.streams.entry(key).and_modify(|stream| stream.capture = Some(graph));
        Ok(())
    }

    pub(super) fn end_capture(&mut self, stream: u64, to: u64) -> Outcome {
        let key = self.stream_key(stream)?;
        let handle = self.context.streams[&key].capture.ok_or(Status::IllegalState)?;
        self.graph(handle)?.captured_by.take_if(|first| *first == key).ok_or(Status::IllegalState)?;
        for stream in self.context.streams.values_mut() {
            stream.capture.take_if(|graph| *graph == handle);
        }
        self.store(to, handle)
    }

    pub(super) fn push_node(&mut self, graph: u64, work: Work, after: Vec<u64>) -> Outcome<u64> {
        let (handle, call) = (self.new_handle(), Rc::clone(&self.call));
        self.graph(graph)?.nodes.push(Node { handle, work, after, call });
        Ok(handle)
    }

    /// Adds the node that the call in hand describes.
    pub(super) fn add_node(&mut self, work: Work) -> Outcome {
        let [to, graph, after, count, ..] = self.call.words;
        let after = self.read_words(after, count)?;
        let nodes = &self.graph(graph)?.nodes;
        require(
            after.iter().all(|&handle| nodes.iter().any(|node| node.handle == handle)),
            Status::InvalidValue,
        )?;
        let handle = self.push_node(graph, work, after)?;
        self.store(to, handle)
    }

    pub(super) fn add_edges(&mut self, graph: u64, from: u64, to: u64, count: u64) -> Outcome {
        for (from, to) in self.read_words(from, count)?.into_iter().zip(self.read_words(to, count)?) {
            let node = self.graph(graph)?.nodes.iter_mut().find(|node| node.handle == to);
            node.ok_or(Status::InvalidValue)?.after.push(from);
        }
        Ok(())
    }

    pub(super) fn list_nodes(&mut self, graph: u64, to: u64, count: u64) -> Outcome {
        let mut handles: Vec<_> = self.graph(graph)?.nodes.iter().map(|node| node.handle).collect();
        if to != 0 {
            handles.truncate(self.read_words(count, 1)?[0] as usize);
            self.write(to, bytemuck::cast_slice(&handles))?;
        }
        self.store(count, handles.len() as u64)
    }

    pub(super) fn run_graph(&mut self, queue: sim::Stream, graph: &Graph) -> Outcome {
        let mut waiting: std::collections::VecDeque<_> = graph.nodes.iter().collect();
        let mut done = HashSet::new();
        while !waiting.is_empty() {
            let ready =
                waiting.iter().position(|node| node.after.iter().all(|earlier| done.contains(earlier)));
            let node = ready.and_then(|index| waiting.remove(index));
            let node = node.ok_or_else(|| Status::InvalidValue.because("the graph's edges form a cycle"))?;
            let launch = std::mem::replace(&mut self.call, Rc::clone(&node.call));
            let outcome = self.run(queue, &node.work);
            self.call = launch;
            outcome?;
            done.insert(node.handle);
        }
        Ok(())
    }
}
