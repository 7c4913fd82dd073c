//! Answers a search's questions, several at a time if asked to.

use crate::judge::Result;
use crate::search::{Machine, Question, Search, Verdict};

/// Drives a search. Further jobs judge the candidates that may come next, which leaves the
/// search's own path as it is.
pub fn run<S: Search<Candidate: PartialEq + Send + Sync>>(
    search: S,
    jobs: usize,
    show: impl Fn(&Question<S::Candidate>),
    judge: impl Fn(&S::Candidate) -> Result<Verdict> + Sync,
) -> Result<S::Answer> {
    let mut machine = Machine::new(search);
    let mut known: Vec<(S::Candidate, Verdict)> = Vec::new();
    loop {
        let question = match machine.state() {
            Ok(answer) => return Ok(answer),
            Err(question) => question,
        };
        show(&question);
        let verdict_on =
            |wanted| known.iter().find(|(it, _)| it == wanted).map(|(_, verdict)| *verdict);
        if let Some(verdict) = verdict_on(&question.candidate) {
            machine.record(verdict);
            continue;
        }
        let mut ahead: Vec<S::Candidate> = Vec::new();
        for candidate in machine.upcoming(jobs).into_iter().skip(1) {
            let is_known = known.iter().any(|(it, _)| *it == candidate);
            if candidate != question.candidate && !ahead.contains(&candidate) && !is_known {
                ahead.push(candidate);
            }
        }
        let (verdict, guesses) = std::thread::scope(|scope| {
            let threads: Vec<_> = ahead.iter().map(|it| scope.spawn(|| judge(it).ok())).collect();
            let verdict = judge(&question.candidate);
            (verdict, Vec::from_iter(threads.into_iter().map(|it| it.join().ok().flatten())))
        });
        known.extend(ahead.into_iter().zip(guesses).filter_map(|(it, guess)| Some((it, guess?))));
        known.push((question.candidate, verdict?));
    }
}
