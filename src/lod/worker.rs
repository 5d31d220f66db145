//! Runs the planner on its own thread, while the frame thread waits for the GPU.
//!
//! The planner travels with each request and comes back with the answer, so nothing is shared, and a
//! selection is always drawn with the camera that it was made for.

use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, Sender, bounded};

use super::{FrameRequest, Planner};

pub struct Worker {
    /// `None` while the thread has it.
    planner: Option<Box<Planner>>,
    requests: Sender<(Box<Planner>, FrameRequest)>,
    answers: Receiver<Box<Planner>>,
}

impl Worker {
    pub fn new(planner: Planner) -> Result<Self> {
        let ((requests, inbox), (outbox, answers)) = (bounded::<(Box<Planner>, FrameRequest)>(1), bounded(1));
        std::thread::Builder::new().name("selection".to_owned()).spawn(move || {
            for (mut planner, request) in inbox {
                planner.plan_frame(&request);
                if outbox.send(planner).is_err() {
                    break;
                }
            }
        })?;
        Ok(Self { planner: Some(Box::new(planner)), requests, answers })
    }

    pub fn begin(&mut self, request: FrameRequest) -> Result<()> {
        self.planner()?;
        let planner = self.planner.take().expect("it has just come back");
        self.requests.send((planner, request)).map_err(|_| stopped())
    }

    /// Waits for the frame that is being planned, if any.
    pub fn planner(&mut self) -> Result<&mut Planner> {
        let planner = self.planner.take().map_or_else(|| self.answers.recv().map_err(|_| stopped()), Ok)?;
        Ok(self.planner.insert(planner))
    }
}

fn stopped() -> anyhow::Error {
    anyhow!("the selection thread stopped on a bug; please report the message above")
}
