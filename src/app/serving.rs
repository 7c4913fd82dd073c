//! The threads that take the layer's connections.
//!
//! The application waits for each answer, so the thread that accepts a connection also answers it.

use std::io;
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread::{self, Scope};

use super::protocol::transport::{Connection, Listener};

type Answer<'a> = &'a (dyn Fn(Connection) -> io::Result<()> + Sync);

/// Answers connections, any number at once, for as long as `work` takes.
pub fn serving<T>(listener: &Listener, answer: Answer, work: impl FnOnce() -> T) -> T {
    let pool = Pool { listener, answer, idle: 1.into(), is_over: false.into() };
    let has_started = Barrier::new(2);
    thread::scope(|scope| {
        scope.spawn(|| {
            has_started.wait();
            pool.serve(scope);
        });
        // A thread that starts while a child is spawned takes a huge page, even if they are forgone.
        has_started.wait();
        let result = work();
        pool.is_over.store(true, SeqCst);
        listener.wake();
        result
    })
}

struct Pool<'a> {
    listener: &'a Listener,
    answer: Answer<'a>,
    idle: AtomicUsize,
    is_over: AtomicBool,
}

impl Pool<'_> {
    fn serve<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        while let (connection, false) = (self.listener.accept(), self.is_over.load(SeqCst)) {
            if self.idle.fetch_sub(1, SeqCst) == 1 {
                self.idle.fetch_add(1, SeqCst);
                scope.spawn(|| self.serve(scope));
            }
            // An error means that the application has died, which `work` will report.
            let _ = connection.and_then(self.answer);
            self.idle.fetch_add(1, SeqCst);
        }
        // A wake may reach only one thread, so each passes it on.
        self.listener.wake();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_answer_waits_for_another_and_every_thread_ends() {
        const CALLERS: u64 = 6;
        let folder = tempfile::tempdir().unwrap();
        let listener = Listener::bind(folder.path()).unwrap();
        let all_are_in = Barrier::new(CALLERS as usize);
        let answer = |mut connection: Connection| {
            let number: u64 = connection.receive()?;
            all_are_in.wait();
            connection.send(&(number * 2))
        };
        let call = |number: u64| {
            let mut connection = Connection::open(folder.path()).unwrap();
            connection.send(&number).unwrap();
            connection
        };
        let doubled = serving(&listener, &answer, || {
            let connections = Vec::from_iter((0..CALLERS * 3).map(call));
            Vec::from_iter(connections.into_iter().map(|mut it| it.receive::<u64>().unwrap()))
        });
        assert_eq!(doubled, Vec::from_iter((0..CALLERS * 3).map(|number| number * 2)));
    }
}
