//! Runs the planner on its own thread, so that one frame is planned while the one before is recorded.
//!
//! The planner travels with each job and comes back with the answer, so nothing is shared and nothing is locked.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, Sender, bounded};

use super::planner::Planner;
use super::{FrameRequest, Ground, Planned, PlannerSettings};
use crate::plan::{TileLimits, TileSlots};
use crate::terrain::TileSource;

/// Waking a thread takes a fifth of the fastest frames, so each of the two polls this long before it sleeps.
const POLL_TIME: Duration = Duration::from_micros(400);

enum Job {
    Plan(FrameRequest),
    Stream(FrameRequest),
}

/// What goes to the thread and back.
struct Desk {
    planner: Planner,
    answer: Planned,
}

pub struct Worker {
    /// `None` while the thread has it.
    desk: Option<Box<Desk>>,
    /// Whether a plan has been requested and not yet received.
    owes_plan: bool,
    jobs: Sender<(Box<Desk>, Job)>,
    returns: Receiver<Box<Desk>>,
}

impl Worker {
    /// Also returns a blank answer for [`Worker::receive`] to replace.
    pub fn new(source: Arc<dyn TileSource>, settings: &PlannerSettings, limits: TileLimits) -> Result<(Self, Planned)> {
        let planner = Planner::new(source, settings, limits)?;
        let (jobs, inbox) = bounded(1);
        let (outbox, returns) = bounded(1);
        std::thread::Builder::new().name("selection".to_owned()).spawn(move || work(&inbox, &outbox))?;
        let blank = planner.blank();
        let desk = Desk { answer: planner.blank(), planner };
        Ok((Self { desk: Some(Box::new(desk)), owes_plan: false, jobs, returns }, blank))
    }

    /// Starts planning a frame, and returns at once. The last plan must have been received.
    pub fn request(&mut self, request: FrameRequest) -> Result<()> {
        assert!(!self.owes_plan, "the tile changes of a plan would be lost");
        self.owes_plan = true;
        self.start(Job::Plan(request))
    }

    /// Waits for the plan that was requested, and swaps it for one that is spent.
    pub fn receive(&mut self, spent: &mut Planned) -> Result<()> {
        assert!(self.owes_plan, "no plan was requested");
        std::mem::swap(&mut self.desk()?.answer, spent);
        self.owes_plan = false;
        Ok(())
    }

    /// Starts the streaming of a frame whose camera is not known yet, and returns at once.
    pub fn stream_ahead(&mut self, request: FrameRequest) -> Result<()> {
        self.start(Job::Stream(request))
    }

    /// Takes the settings that can change while running. Waits for any job.
    pub fn configure(&mut self, settings: &PlannerSettings) -> Result<()> {
        self.desk()?.planner.configure(settings);
        Ok(())
    }

    /// See [`Planner::slots_for`]. Waits for any job.
    pub fn slots_for(&mut self, request: &FrameRequest) -> Result<TileSlots> {
        Ok(self.desk()?.planner.slots_for(request))
    }

    /// Waits for any job.
    pub fn ground(&mut self) -> Result<Ground<'_>> {
        Ok(self.desk()?.planner.ground())
    }

    fn start(&mut self, job: Job) -> Result<()> {
        let desk = self.take_desk()?;
        self.jobs.send((desk, job)).map_err(|_| stopped())
    }

    fn desk(&mut self) -> Result<&mut Desk> {
        let desk = self.take_desk()?;
        Ok(self.desk.insert(desk))
    }

    fn take_desk(&mut self) -> Result<Box<Desk>> {
        if let Some(desk) = self.desk.take() {
            return Ok(desk);
        }
        receive_soon(&self.returns).ok_or_else(stopped)
    }
}

fn work(inbox: &Receiver<(Box<Desk>, Job)>, outbox: &Sender<Box<Desk>>) {
    while let Some((mut desk, job)) = receive_soon(inbox) {
        match job {
            Job::Plan(request) => desk.planner.plan(&request, &mut desk.answer),
            Job::Stream(request) => desk.planner.stream(&request),
        }
        if outbox.send(desk).is_err() {
            break;
        }
    }
}

/// `None` once the other thread has gone.
fn receive_soon<T>(receiver: &Receiver<T>) -> Option<T> {
    let started = Instant::now();
    while receiver.is_empty() && started.elapsed() < POLL_TIME {
        std::thread::yield_now();
    }
    receiver.recv().ok()
}

fn stopped() -> anyhow::Error {
    anyhow!("the selection thread stopped on a bug; please report the message above")
}
