//! Writes random programs from the rules in `tests/fixtures/families`.
//!
//! | In a file | Meaning |
//! |---|---|
//! | `:: name` | A rule whose lines are alternatives |
//! | `::: name` | A rule whose lines are one text |
//! | `;; text` | A comment |
//! | `$name`, `$name*8` | A fresh choice; eight, on lines of their own |
//! | `@X` | One choice for the whole program, made before `$` is read, so `$value@X` names a rule |
//! | `$1..9` | A number in that range, both ends included |
//! | `$_` | A number that is the same throughout one repeat, and differs between repeats |
//!
//! Recursion ends because `name_leaf`, if there is one, stands in for a deeply nested `name`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use fastrand::Rng;
use regex_lite::{Captures, Regex};

const DEEPEST: u32 = 3;

static FIXED_CHOICE: LazyLock<Regex> = LazyLock::new(|| Regex::new("@([A-Z])").unwrap());
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(?:(\d+)\.\.(\d+)|_|(\w+)(?:\*(\d+))?)").unwrap());

struct Writer {
    rules: BTreeMap<String, Vec<String>>,
    seed: u64,
    rng: Rng,
    fixed: BTreeMap<String, String>,
    repeats: u32,
}

/// Expands the rule `program`.
pub fn generate(text: &str, seed: u64) -> String {
    let mut rules = BTreeMap::new();
    let lines: Vec<_> = text.lines().filter(|it| !it.is_empty() && !it.starts_with(";;")).collect();
    for rule in lines.chunk_by(|_, next| !next.starts_with("::")) {
        let alternatives = match rule[0].split_once(' ').unwrap() {
            (":::", _) => vec![rule[1..].join("\n")],
            _ => rule[1..].iter().map(|it| it.to_string()).collect(),
        };
        rules.insert(rule[0].trim_start_matches([':', ' ']).to_owned(), alternatives);
    }
    let rng = Rng::with_seed(seed);
    Writer { rules, seed, rng, fixed: BTreeMap::new(), repeats: 0 }.rule("program", 0) + "\n"
}

impl Writer {
    fn rule(&mut self, name: &str, depth: u32) -> String {
        let leaf = format!("{name}_leaf");
        let recurses = self.rules.contains_key(&leaf);
        let ends = recurses && self.rng.u32(..DEEPEST) < depth;
        let alternatives = self.rules.get(if ends { leaf.as_str() } else { name }).expect(name);
        let chosen = self.rng.choice(alternatives).unwrap().clone();
        self.expand(&chosen, depth + u32::from(recurses))
    }

    /// Successive seeds take the alternatives in turn, so that a few cover every width and shape.
    fn fixed_choice(&mut self, name: &str) -> String {
        if !self.fixed.contains_key(name) {
            let (alternatives, seed) = (&self.rules[name], self.seed as usize);
            let turn = seed + seed / alternatives.len() * self.fixed.len();
            let chosen = self.expand(&alternatives[turn % alternatives.len()].clone(), 0);
            self.fixed.insert(name.to_owned(), chosen);
        }
        self.fixed[name].clone()
    }

    fn expand(&mut self, text: &str, depth: u32) -> String {
        let text = FIXED_CHOICE.replace_all(text, |it: &Captures| self.fixed_choice(&it[1]));
        let replace = |it: &Captures| {
            let number = |group| it.get(group).map(|it| it.as_str().parse::<u32>().unwrap());
            match (number(1).zip(number(2)), it.get(3), number(4)) {
                (Some((low, high)), ..) => self.rng.u32(low..=high).to_string(),
                (_, None, _) => self.repeats.to_string(),
                (_, Some(name), None) => self.rule(name.as_str(), depth),
                (_, Some(name), Some(count)) => {
                    let repeat = |_| {
                        self.repeats += 1;
                        self.rule(name.as_str(), depth)
                    };
                    (0..count).map(repeat).collect::<Vec<_>>().join("\n    ")
                }
            }
        };
        REFERENCE.replace_all(&text, replace).into_owned()
    }
}
