//! Work on other threads, whose results the event loop picks up.

use std::sync::{Arc, mpsc};

/// Ends the event loop's sleep.
pub type Waker = Arc<dyn Fn() + Send + Sync>;

/// Lets a job say how far it has come.
pub struct Reporter<M> {
    sender: mpsc::Sender<Option<M>>,
    waker: Waker,
}

impl<M> Clone for Reporter<M> {
    fn clone(&self) -> Self {
        Self { sender: self.sender.clone(), waker: self.waker.clone() }
    }
}

impl<M> Reporter<M> {
    /// Whether anyone still listens.
    pub fn send(&self, message: M) -> bool {
        let is_heard = self.sender.send(Some(message)).is_ok();
        (self.waker)();
        is_heard
    }
}

pub struct Jobs<M> {
    /// `None` says that a job has ended.
    sender: mpsc::Sender<Option<M>>,
    receiver: mpsc::Receiver<Option<M>>,
    waker: Waker,
    running: usize,
}

impl<M: Send + 'static> Jobs<M> {
    pub fn new(waker: &Waker) -> Self {
        let (sender, receiver) = mpsc::channel();
        Self { sender, receiver, waker: waker.clone(), running: 0 }
    }

    pub fn spawn(&mut self, work: impl FnOnce(&Reporter<M>) -> M + Send + 'static) {
        let reporter = Reporter { sender: self.sender.clone(), waker: self.waker.clone() };
        self.running += 1;
        std::thread::spawn(move || {
            let result = work(&reporter);
            // The screen that asked may have been closed.
            let _ = reporter.sender.send(Some(result)).and_then(|()| reporter.sender.send(None));
            (reporter.waker)();
        });
    }

    pub fn next(&mut self) -> Option<M> {
        loop {
            match self.receiver.try_recv().ok()? {
                None => self.running -= 1,
                message => return message,
            }
        }
    }

    pub fn is_busy(&self) -> bool {
        self.running > 0
    }
}
