//! What a step declares about itself, and the macro that makes an enum of such declarations.

use super::arguments::Syntax;
use crate::ir::Module;
use crate::passes::{Outcome, PassError};
use crate::session::syntax::located::{Fault, Located};
use crate::session::targets::Targets;
use crate::session::{ExternalTools, StepError};

/// What a step may do to a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The shader should compute what it did, and surviving ids stay.
    KeepsResults,
    /// It is meant to change what the shader computes, so a hunt never suspects it of a bug.
    ChangesResults,
    /// The shader should compute what it did, but any id may have another number.
    Renumbers,
}

/// How a step is named and described.
#[derive(Clone, Copy, serde::Serialize)]
pub struct About {
    /// Its key in an options file.
    pub name: &'static str,
    /// One line for `spvsect passes` and the pass picker.
    pub summary: &'static str,
    pub example: &'static str,
    #[serde(skip)]
    pub effect: Effect,
}

/// The whole declaration of a step whose argument is an `A`. That is `()` if it has none.
pub struct StepKind<A> {
    pub about: About,
    pub syntax: Syntax<A>,
    pub apply: fn(&A, Input) -> Result<Outcome, StepError>,
}

/// The same for an edit inside functions. It needs no tools, so the reducer can apply it directly.
pub struct EditKind<A> {
    pub about: About,
    pub syntax: Syntax<A>,
    pub apply: fn(&A, &Module) -> Result<Module, PassError>,
}

/// What a step is applied to.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub module: &'a Module,
    pub tools: &'a ExternalTools,
}

impl<'a> Input<'a> {
    /// For a step that names functions.
    pub fn targets(self) -> Targets<'a> {
        Targets::new(self.module, self.tools)
    }
}

pub type Reader<S> = Box<dyn Fn(&Located) -> Result<S, Fault> + Send + Sync>;

/// One row of the catalog of steps.
#[derive(serde::Serialize)]
pub struct Listing<S> {
    #[serde(flatten)]
    pub about: About,
    /// The step, if it needs no argument.
    #[serde(skip)]
    pub bare: Option<S>,
    /// Makes the step from its argument in an options file.
    #[serde(skip)]
    pub read: Reader<S>,
}

impl<S: 'static> Listing<S> {
    pub fn new<A: 'static>(about: About, syntax: Syntax<A>, make: fn(A) -> S) -> Self {
        let Syntax { absent, read, .. } = syntax;
        let read = Box::new(move |argument: &Located| read(about.name, argument).map(make));
        Self { about, bare: absent().map(make), read }
    }

    pub fn map<T: 'static>(self, wrap: fn(S) -> T) -> Listing<T> {
        let Self { about, bare, read } = self;
        Listing { about, bare: bare.map(wrap), read: Box::new(move |value| read(value).map(wrap)) }
    }
}

/// Makes an enum with a variant for each line, and methods that ask each variant's declaration.
///
/// A family is a type that stands for several steps. It has the same methods as the enum itself.
macro_rules! declare_steps {
    (
        $(#[$documentation:meta])*
        pub enum $name:ident applied to $input:ty, giving $output:ty;
        with an argument { $($variant:ident($argument:ty) = $kind:path,)* }
        without one { $($plain:ident = $plain_kind:path,)* }
        families { $($family:ident($members:ty),)* }
    ) => {
        $(#[$documentation])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($variant($argument),)*
            $($plain,)*
            $($family($members),)*
        }

        impl $name {
            pub(super) fn about(&self) -> About {
                match self {
                    $(Self::$variant(_) => $kind.about,)*
                    $(Self::$plain => $plain_kind.about,)*
                    $(Self::$family(member) => member.about(),)*
                }
            }

            pub(super) fn run(&self, input: $input) -> $output {
                match self {
                    $(Self::$variant(argument) => ($kind.apply)(argument, input),)*
                    $(Self::$plain => ($plain_kind.apply)(&(), input),)*
                    $(Self::$family(member) => member.apply_to(input),)*
                }
            }

            /// The argument as an options file has it, unless the step's name says everything.
            pub fn written_argument(&self) -> Option<String> {
                match self {
                    $(Self::$variant(argument) => ($kind.syntax.write)(argument),)*
                    $(Self::$plain => None,)*
                    $(Self::$family(member) => member.written_argument(),)*
                }
            }

            /// What follows the step's name in a list.
            pub(super) fn label(&self) -> String {
                match self {
                    $(Self::$variant(argument) => ($kind.syntax.label)(argument),)*
                    $(Self::$plain => String::new(),)*
                    $(Self::$family(member) => member.label(),)*
                }
            }

            /// Whether it names functions, which a module may lack.
            pub fn has_targets(&self) -> bool {
                match self {
                    $(Self::$variant(argument) => ($kind.syntax.names_functions)(argument),)*
                    $(Self::$plain => false,)*
                    $(Self::$family(member) => member.has_targets(),)*
                }
            }

            pub(super) fn listings() -> Vec<Listing<Self>> {
                let single = [
                    $(Listing::new($kind.about, $kind.syntax, Self::$variant),)*
                    $(Listing::new($plain_kind.about, $plain_kind.syntax, |()| Self::$plain),)*
                ];
                single
                    .into_iter()
                    $(.chain(<$members>::listings().into_iter().map(|row| row.map(Self::$family))))*
                    .collect()
            }
        }
    };
}

pub(super) use declare_steps;
