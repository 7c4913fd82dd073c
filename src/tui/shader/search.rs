//! The search in the code pane. A page can be long, so a job does the looking.

use std::sync::Arc;

use super::page::Page;
use crate::tui::field;
use crate::tui::jobs::{Jobs, Waker};

struct Found {
    query: String,
    page: Arc<Page>,
    lines: Vec<usize>,
}

pub struct Search {
    pub query: String,
    /// Whether the cursor has yet to go to the query's first match.
    seeks_match: bool,
    found: Option<Found>,
    jobs: Jobs<Found>,
}

impl Search {
    pub fn new(waker: &Waker) -> Self {
        Self { query: String::new(), seeks_match: false, found: None, jobs: Jobs::new(waker) }
    }

    pub fn look_for(&mut self, query: &str) {
        (self.query, self.seeks_match) = (query.to_owned(), !query.is_empty());
    }

    /// For when the line that matched has opened into several.
    pub fn seek_again(&mut self) {
        self.seeks_match = self.is_active();
    }

    pub fn is_active(&self) -> bool {
        !self.query.is_empty()
    }

    pub fn is_working(&self) -> bool {
        self.jobs.is_busy()
    }

    /// The lines that match, once the search has caught up with the query and the page.
    pub fn matches(&self, page: &Arc<Page>) -> Option<&[usize]> {
        let found = self.found.as_ref()?;
        (found.query == self.query && Arc::ptr_eq(&found.page, page)).then_some(&found.lines)
    }

    /// Keeps up with the page. Says whether the matches that are sought have just become known.
    pub fn advance(&mut self, page: Option<&Arc<Page>>) -> bool {
        while let Some(found) = self.jobs.next() {
            self.found = Some(found);
        }
        match page {
            _ if !self.is_active() => self.found = None,
            Some(page) if self.matches(page).is_some() => {
                return std::mem::take(&mut self.seeks_match);
            }
            Some(page) if !self.jobs.is_busy() => {
                let (query, page) = (self.query.clone(), page.clone());
                self.jobs.spawn(move |_| {
                    let holds = |&line: &usize| field::matches(&page.text(line), &query);
                    let lines = (0..page.lines.len()).filter(holds).collect();
                    Found { query, page, lines }
                });
            }
            _ => {}
        }
        false
    }
}
