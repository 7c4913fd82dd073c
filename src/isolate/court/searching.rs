//! Answers a search's questions, several at a time if asked to.

use super::Court;
use crate::isolate::Result;
use crate::search::{Machine, Question, Search, Verdict};

impl Court<'_> {
    /// Drives a search. Further jobs judge the candidates that may come next, which fills the
    /// journal and leaves the search's own path as it is.
    pub fn search<S: Search<Candidate: Send>>(
        &self,
        search: S,
        show: impl Fn(&Question<S::Candidate>),
        judge: impl Fn(&S::Candidate) -> Result<Verdict> + Sync,
    ) -> Result<S::Answer>
    where
        S::Candidate: PartialEq + Sync,
    {
        let mut machine = Machine::new(search);
        let mut known: Vec<(S::Candidate, Verdict)> = Vec::new();
        loop {
            let question = match machine.state() {
                Ok(answer) => return Ok(answer),
                Err(question) => question,
            };
            show(&question);
            if let Some((_, verdict)) =
                known.iter().find(|(candidate, _)| *candidate == question.candidate)
            {
                machine.record(*verdict);
                continue;
            }
            let mut ahead: Vec<S::Candidate> = Vec::new();
            for candidate in machine.upcoming(self.jobs).into_iter().skip(1) {
                if candidate != question.candidate
                    && !ahead.contains(&candidate)
                    && known.iter().all(|(other, _)| *other != candidate)
                {
                    ahead.push(candidate);
                }
            }
            let (verdict, guesses) = std::thread::scope(|scope| {
                let threads: Vec<_> =
                    ahead.iter().map(|candidate| scope.spawn(|| judge(candidate).ok())).collect();
                (
                    judge(&question.candidate),
                    threads
                        .into_iter()
                        .map(|thread| thread.join().ok().flatten())
                        .collect::<Vec<_>>(),
                )
            });
            known.extend(
                ahead
                    .into_iter()
                    .zip(guesses)
                    .filter_map(|(candidate, guess)| Some((candidate, guess?))),
            );
            known.push((question.candidate, verdict?));
        }
    }
}
