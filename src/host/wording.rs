//! Phrases that messages share.

/// `1 call`, `2 calls`.
pub fn counted(count: usize, noun: &str) -> String {
    let suffix = match count {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{count} {noun}{suffix}")
}

/// The known words that a mistyped one most resembles, best first.
pub fn nearest<'a>(
    typed: &str,
    known: impl IntoIterator<Item = &'a str>,
    most: usize,
) -> Vec<&'a str> {
    let fold = |text: &str| text.chars().take(80).collect::<String>().to_lowercase();
    let typed = fold(typed);
    let mut ranked: Vec<_> =
        known.into_iter().map(|word| (strsim::jaro_winkler(&typed, &fold(word)), word)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    ranked.dedup_by_key(|(_, word)| *word);
    ranked.into_iter().take(most).map(|(_, word)| word).collect()
}

/// `a, b and 12 more`, with at most `most` items spelled out.
pub fn listed(
    items: impl IntoIterator<Item: ToString, IntoIter: ExactSizeIterator>,
    most: usize,
) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).map(|it| it.to_string()).collect::<Vec<_>>().join(", ");
    match items.len() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
