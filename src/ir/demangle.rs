//! The short name of a function, without the parameter types that compilers append.

use cpp_demangle::{DemangleOptions, Symbol};

/// Back-references let a short symbol expand exponentially; real ones are far below this.
const LONGEST_NAME: usize = 1024;

struct Bounded(String);

impl std::fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST_NAME { Err(std::fmt::Error) } else { Ok(()) }
    }
}

fn itanium(symbol: &str) -> Option<String> {
    let mut name = Bounded(String::new());
    let options = DemangleOptions::new().no_params().no_return_type();
    Symbol::new(symbol).ok()?.structured_demangle(&mut name, &options).ok()?;
    Some(name.0)
}

/// `tap` for glslang's `tap(vf2;` and for C++'s `_Z3tapDv2_f`; other names are kept whole.
pub fn short_name(full_name: &str) -> String {
    let short = match full_name.split_once('(') {
        Some((name, parameters)) if !parameters.contains(')') => Some(name.to_owned()),
        _ if full_name.starts_with("_Z") => itanium(full_name),
        _ => None,
    };
    short.filter(|name| !name.is_empty()).unwrap_or_else(|| full_name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::short_name;

    #[test]
    fn strips_parameters_and_nothing_else() {
        assert_eq!(short_name("tap(vf2;"), "tap");
        assert_eq!(short_name("@main("), "@main");
        assert_eq!(short_name("_Z3tapDv2_f"), "tap");
        assert_eq!(short_name("_ZN5noise6perlinEff"), "noise::perlin");
        assert_eq!(short_name("<(f32, f32) as Add>::add"), "<(f32, f32) as Add>::add");
        assert_eq!(short_name("_Zebra"), "_Zebra");
    }
}
