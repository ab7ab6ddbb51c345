//! cloud-init's jinja: tags that nothing renders, and text that it would break on.
//!
//! Templates are only parsed. Rendering one would run its author's code.

use std::collections::BTreeSet;
use std::ops::Range;

use minijinja::Environment;

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::FileId;
use crate::check::excerpt::Excerpt;
use crate::consumer::content_type::{self, CLOUD_CONFIG, JINJA};
use crate::syntax::jinja::{LONGEST_TAG, tag_length, tags, without_tags};
use crate::syntax::shell::leading_name;
use crate::syntax::yaml;

/// Names of instance data that no other template language is likely to use.
const DISTINCTIVE_NAMES: [&str; 6] =
    ["ds", "v1", "local_hostname", "instance_id", "cloud_name", "cloud_id"];
/// The rest of what cloud-init offers, and jinja's own names.
const OTHER_NAMES: &str = "region availability_zone platform subplatform public_ssh_keys distro \
    distro_version distro_release kernel_release machine python_version system_platform variant \
    sys_info merged_cfg merged_system_cfg userdata vendordata base64_encoded_keys sensitive_keys \
    features range dict lipsum cycler joiner namespace true false none True False None not";
/// Statements that jinja has and ucc's parser lacks.
const UNPARSED: [&str; 8] =
    ["macro", "call", "block", "extends", "include", "import", "from", "do"];
/// The parser recurses along a chain of `elif`s, as it does along the operators of one tag.
const MOST_BRANCHES: usize = 100;

/// Reports the first tag of `text` that asks for instance data, where nothing will render it.
pub(super) fn unrendered(text: &Excerpt, help: &str, cx: &mut Context) {
    let asks = |tag: &Range<usize>| {
        // `ds` and `v1` are too short to count unless a member follows.
        let mut words = text.text[tag.clone()].split([' ', '{', '}', '(', '-', '|']);
        words.any(|word| {
            match DISTINCTIVE_NAMES.iter().position(|name| *name == leading_name(word)) {
                Some(0 | 1) => word[2..].starts_with(['.', '[']),
                found => found.is_some(),
            }
        })
    };
    // An embedded template, or one for `cloud-init query`, is meant to keep its tags.
    let is_deliberate = |tag: &Range<usize>| {
        text.text[..tag.start].contains("  ## template:") || text.text.contains("cloud-init query")
    };
    let is_in_comment = |tag: &Range<usize>| {
        let before = text.text[..tag.start].rsplit('\n').next().unwrap_or_default();
        let code = before.split(" # ").next().unwrap_or_default();
        before.trim_start().starts_with('#')
            || code.len() < before.len() && !code.contains(['"', '\''])
    };
    let mut live = tags(text.text).filter(|tag| asks(tag) && !is_in_comment(tag));
    let Some(tag) = live.next().filter(|tag| !is_deliberate(tag)) else { return };
    let message = "nothing renders this, so the node gets the braces as they are";
    let warning = Diagnostic::warning(Code::JINJA_NOT_RENDERED, text.at(tag, cx), message);
    cx.report(warning.help(help));
}

/// Checks a part that cloud-init renders whole.
pub(super) fn part(text: &Excerpt, cx: &mut Context) {
    if let Some(at) = comment_in_shell(text.text) {
        let message = match text.text[at..].contains("#}") {
            true => "jinja takes `{#` for a comment, and drops the text up to the next `#}`",
            false => "jinja takes `{#` for a comment that never ends, so the part is dropped",
        };
        let error = Diagnostic::error(Code::JINJA_SYNTAX, text.at(at..at + 3, cx), message);
        return cx.report(error.help("write `${{ '{' }}#`, or put the lines inside `{% raw %}`"));
    }
    if !syntax(text, text.text, cx) {
        unknown_names(std::slice::from_ref(text), cx);
        broken_yaml(text, cx);
    }
}

/// Reports a cloud-config that is not YAML, where its tags stand for values and nothing more.
fn broken_yaml(text: &Excerpt, cx: &mut Context) {
    let shapes_yaml = text.text.contains("{%")
        || text.text.contains("{#")
        || text.text.lines().any(|line| line.trim_start().starts_with("{{"));
    if shapes_yaml || content_type::rendered(JINJA, text.text) != CLOUD_CONFIG {
        return;
    }
    let Err(cause) = yaml::parse(&without_tags(text.text), FileId::NONE) else { return };
    let message = format!("cloud-init drops this part once it is rendered: {}", cause.message);
    let error = Diagnostic::error(Code::DROPPED_AT_BOOT, text.at(cause.span.range(), cx), message);
    cx.report(Diagnostic { help: cause.help, ..error });
}

/// Checks the texts of a machine with `jinja: true`, which end up in one template.
pub(super) fn lowered(texts: &[Excerpt], cx: &mut Context) {
    let shielded: Vec<_> = texts.iter().map(|it| shielded(it.text)).collect();
    // A block may start in one text and end in another, so they are parsed together first.
    let parses_together = parse(&shielded.join("\n")).is_none();
    let is_reported = cx.diagnostics().iter().any(|it| it.code == Code::JINJA_SYNTAX);
    let mut has_error = is_reported;
    for (text, shielded) in texts.iter().zip(&shielded) {
        let needs_others = parses_together && text.text.contains("{%");
        // A file that ucc writes from a block of the spec has only the block's place. Its values
        // have been checked already, each at its own place.
        let is_repeat = is_reported && !cx.sources.slice(text.span).contains('{');
        if !needs_others && !is_repeat {
            has_error |= syntax(text, shielded, cx);
        }
    }
    if !has_error {
        unknown_names(texts, cx);
    }
}

/// `text` without the `${#` that the compiler hides from jinja. Offsets stay the same.
pub(super) fn shielded(text: &str) -> String {
    text.replace("${#", "$__")
}

/// Reports the syntax error of `template`, which has the offsets of `text`. True if it has one.
pub(super) fn syntax(text: &Excerpt, template: &str, cx: &mut Context) -> bool {
    let Some((range, reason)) = parse(template) else { return false };
    let tag = tags(template).find(|tag| tag.contains(&range.start));
    let opening = || template[..range.start].rfind('{').map_or(range.clone(), |at| at..at + 1);
    let message = format!("jinja cannot read this, so cloud-init drops the whole part: {reason}");
    let error =
        Diagnostic::error(Code::JINJA_SYNTAX, text.at(tag.unwrap_or_else(opening), cx), message);
    cx.report(
        error.help("mend the tag; if it is text for another tool, write `{{ '{{' }}` for `{{`"),
    );
    true
}

fn parse(template: &str) -> Option<(Range<usize>, String)> {
    let is_unparsed = |tag: Range<usize>| {
        let statement = template[tag].strip_prefix("{%").unwrap_or_default();
        UNPARSED.contains(&leading_name(statement.trim_start_matches(['-', '+', ' '])))
    };
    if tags(template).any(is_unparsed) || template.matches("elif").count() > MOST_BRANCHES {
        return None;
    }
    // Only the start of a long tag is parsed, and then the early end is no error of the template.
    let mut openings = template.match_indices('{').map(|(at, _)| at);
    let long = openings.find(|at| is_long_tag(&template[*at..]));
    let end = long.map_or(template.len(), |at| template.floor_char_boundary(at + LONGEST_TAG));
    let goes_on = template[end..].contains("}}") || template[end..].contains("%}");
    // The parser folds constants, and a product such as `'a' * 999999999` is a huge text.
    let harmless = template[..end].replace('*', "-");
    let error = Environment::empty().template_from_str(&harmless).err()?;
    let (range, reason) =
        (error.range().unwrap_or_default(), error.detail().unwrap_or("syntax error"));
    if goes_on && (reason.contains("end of") || range.end + 1 >= end) {
        return None;
    }
    let start = template.floor_char_boundary(range.start);
    Some((start..range.end.max(start), reason.to_owned()))
}

fn is_long_tag(text: &str) -> bool {
    let is_tag = text.starts_with("{{") || text.starts_with("{%");
    is_tag && text.len() > LONGEST_TAG && tag_length(text, LONGEST_TAG).is_none()
}

/// The parts of `template` that are outside `{% raw %}`, each with its offset.
fn rendered(template: &str) -> Vec<(usize, &str)> {
    let (mut parts, mut start) = (Vec::new(), Some(0));
    for tag in tags(template) {
        match template[tag.clone()].trim_matches(['{', '}', '%', '-', '+', ' ']) {
            "raw" => parts.extend(start.take().map(|at| (at, &template[at..tag.start]))),
            "endraw" => start = start.or(Some(tag.end)),
            _ => {}
        }
    }
    parts.extend(start.map(|at| (at, &template[at..])));
    parts
}

/// The offset of the first `${#` that jinja sees.
fn comment_in_shell(template: &str) -> Option<usize> {
    rendered(template).into_iter().find_map(|(start, part)| {
        let at = without_tags(part).find("${#")?;
        Some(start + at)
    })
}

/// Reports the first `{{ name }}` of each text that is neither instance data nor bound by a block.
fn unknown_names(texts: &[Excerpt], cx: &mut Context) {
    let blocks = texts.iter().flat_map(|it| tags(it.text).map(|tag| &it.text[tag]));
    let words = blocks
        .filter(|tag| tag.starts_with("{%"))
        .flat_map(|tag| tag.split([' ', ',', '(', ')', '=']));
    let mut known: BTreeSet<_> = words.collect();
    known.extend(DISTINCTIVE_NAMES.into_iter().chain(OTHER_NAMES.split(' ')).chain(["loop", ""]));
    for text in texts {
        let found = rendered(text.text).into_iter().find_map(|(_, part)| {
            let mut expressions = tags(part).filter_map(|tag| part[tag].strip_prefix("{{"));
            expressions.find_map(|inside| {
                let name = leading_name(inside.trim_start_matches(['-', '+', ' ']));
                let has_fallback =
                    ["default", "defined", "|d("].iter().any(|it| inside.contains(it));
                (!known.contains(name) && !has_fallback).then_some(name)
            })
        });
        if let Some(name) = found {
            let message = format!("cloud-init has no value named `{name}`");
            let at = text.place(name, cx);
            cx.report(
                Diagnostic::warning(Code::UNKNOWN_JINJA_NAME, at, message)
                    .note("it writes `CI_MISSING_JINJA_VAR` instead, or drops the part")
                    .help("use `v1.NAME` or `ds.meta_data.NAME`; write `{{ '{{' }}` for a literal `{{`"),
            );
        }
    }
}
