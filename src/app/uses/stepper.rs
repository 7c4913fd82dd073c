//! Holds an application between two frames, and logs one pixel or invocation of the next.
//!
//! The application is held by delaying an answer to the layer: when it presents, or without a
//! swapchain when it next submits. A frame that has been drawn is never drawn again, since that could
//! change what the application computes. So a pick lets the application draw one more.

use std::sync::Arc;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::timeline::Timeline;
use super::variant::Variant;
use crate::app::protocol::{Use, UseReport};
use crate::ir::ShaderHash;
use crate::ir::spirv::ExecutionModel;
use crate::workload::Picture;

/// A picked use that has not finished after so many more frames is given up.
const MOST_FRAMES_IN_FLIGHT: u64 = 8;

#[derive(Clone, Copy)]
pub struct Pick {
    /// `None` for every fragment shader.
    pub shader: Option<ShaderHash>,
    pub invocation: [u32; 3],
}

/// The uses of one frame in which a pick was logged.
pub struct Picked {
    pub pick: Pick,
    /// The first in which a use suited the pick.
    frame: Option<u64>,
    awaited: usize,
    pub uses: Vec<(Arc<Variant>, UseReport)>,
}

pub enum Stop {
    /// After this frame. Without a swapchain there is no picture.
    Held { frame: u64, picture: Option<Result<Picture, String>> },
    /// It comes after the hold that ends a pick, or when the application ends instead.
    Picked(Picked),
}

#[derive(Default)]
enum Course {
    #[default]
    Running,
    HoldingAfter(u64),
    Picking(Picked),
    Held,
    Ended,
}

#[derive(Default)]
struct State {
    course: Course,
    timeline: Timeline,
}

pub struct Stepper {
    state: Mutex<State>,
    changed: Condvar,
    on_stop: Box<dyn Fn(Stop) + Send + Sync>,
}

impl State {
    fn must_hold_after(&self, frame: u64) -> bool {
        match &self.course {
            Course::HoldingAfter(wanted) => frame >= *wanted,
            // A pixel is in the picture, so there is no need to wait for something to be drawn.
            Course::Picking(Picked { frame: None, pick, .. }) => pick.shader.is_none(),
            Course::Picking(Picked { frame: Some(first), .. }) => frame >= *first,
            Course::Running | Course::Held | Course::Ended => false,
        }
    }

    fn awaits_logs_after(&self, frame: u64) -> bool {
        let Course::Picking(picked) = &self.course else { return false };
        picked.awaited > 0 && picked.frame.is_some_and(|it| frame < it + MOST_FRAMES_IN_FLIGHT)
    }
}

impl Stepper {
    /// `on_stop` is called on another thread, while the application waits.
    pub fn new(on_stop: impl Fn(Stop) + Send + Sync + 'static) -> Self {
        Self { state: Mutex::default(), changed: Condvar::new(), on_stop: Box::new(on_stop) }
    }

    pub fn timeline(&self) -> Timeline {
        self.state.lock().timeline.clone()
    }

    fn steer(&self, course: Course) {
        let mut state = self.state.lock();
        if !matches!(state.course, Course::Ended) {
            state.course = course;
            self.changed.notify_all();
        }
    }

    /// If that frame has passed, the application is held after the next.
    pub fn hold_after(&self, frame: u64) {
        self.steer(Course::HoldingAfter(frame.max(1)));
    }

    pub fn go_on(&self) {
        self.steer(Course::Running);
    }

    /// Lets the application go on until a frame has logged the pick, and holds it there.
    pub fn pick(&self, pick: Pick) {
        self.steer(Course::Picking(Picked { pick, frame: None, awaited: 0, uses: Vec::new() }));
    }

    pub(in crate::app) fn wants_picture(&self, frame: u64) -> bool {
        self.state.lock().must_hold_after(frame)
    }

    /// Returns once the application may go on.
    pub(in crate::app) fn end_frame(&self, frame: u64, picture: Option<Result<Picture, String>>) {
        let mut state = self.state.lock();
        if state.must_hold_after(frame) && !state.awaits_logs_after(frame) {
            let course = std::mem::replace(&mut state.course, Course::Held);
            MutexGuard::unlocked(&mut state, || {
                (self.on_stop)(Stop::Held { frame, picture });
                self.deliver(course);
            });
        }
        self.changed.wait_while(&mut state, |state| matches!(state.course, Course::Held));
    }

    fn deliver(&self, course: Course) {
        if let Course::Picking(picked) = course {
            (self.on_stop)(Stop::Picked(picked));
        }
    }

    pub(in crate::app) fn begin_submission(&self, frame: u64, has_swapchain: bool) {
        if !has_swapchain {
            self.end_frame(frame.saturating_sub(1), None);
        }
        self.state.lock().timeline.enter_frame(frame, has_swapchain);
    }

    /// Gives the invocation that alone is to log in a use, if one is picked.
    pub(super) fn submit(&self, variant: &Variant, about: &Use, frame: u64) -> Option<[u32; 3]> {
        let mut state = self.state.lock();
        state.timeline.add(variant.shader(), about);
        let Course::Picking(picked) = &mut state.course else { return None };
        let suits = match picked.pick.shader {
            Some(shader) => variant.shader() == shader,
            None => variant.is(ExecutionModel::Fragment),
        };
        if !suits || *picked.frame.get_or_insert(frame) != frame {
            return None;
        }
        picked.awaited += 1;
        Some(picked.pick.invocation)
    }

    pub(super) fn receive(&self, variant: Arc<Variant>, report: UseReport) {
        if let Course::Picking(picked) = &mut self.state.lock().course
            && picked.frame == Some(report.frame)
            && report.sampling.picked == Some(picked.pick.invocation)
        {
            picked.awaited = picked.awaited.saturating_sub(1);
            picked.uses.push((variant, report));
        }
    }

    /// The application has ended, so no answer is delayed any longer.
    pub(in crate::app) fn close(&self) {
        let course = std::mem::replace(&mut self.state.lock().course, Course::Ended);
        self.changed.notify_all();
        self.deliver(course);
    }
}
