//! Words in kubeadm's configuration that a step replaces before kubeadm reads it.

use crate::model::spec::Spec;

/// The literal patterns of the `sed` commands in each step or file that also mentions kubeadm,
/// where they look like a placeholder: `@@NODE@@`, `__IP__` or `HOSTNAME`.
pub(super) fn placeholders(spec: &Spec) -> Vec<String> {
    let steps = super::steps_before_kubeadm(spec).filter_map(|step| Some(&step.0.run.as_ref()?.0));
    let texts = steps.chain(spec.files.iter().filter_map(|file| file.content.as_ref()));
    let scripts = texts.filter(|text| text.contains("kubeadm") && text.contains("sed "));
    scripts
        .flat_map(|text| patterns(text))
        .filter(|it| is_placeholder(it))
        .map(str::to_owned)
        .collect()
}

/// The pattern `a` of each `s/a/b/` in `script`, whatever its delimiter.
fn patterns(script: &str) -> impl Iterator<Item = &str> {
    script.match_indices('s').filter_map(|(at, _)| {
        let mut rest = script[at + 1..].chars();
        let delimiter = rest.next().filter(|delimiter| "/|#,:@%~!".contains(*delimiter))?;
        let starts_word = script[..at].ends_with([' ', '"', '\'', ';']);
        Some(rest.as_str().split_once(delimiter)?.0).filter(|_| starts_word)
    })
}

fn is_placeholder(pattern: &str) -> bool {
    let has_sigil = pattern.starts_with(['@', '_', '%', '<']);
    let is_capitals = pattern.chars().all(|c| c.is_ascii_uppercase() || "_-".contains(c));
    pattern.len() >= 3 && (has_sigil || is_capitals)
}
