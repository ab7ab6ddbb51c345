//! `ucc terraform`

use std::io::{self, IsTerminal, Write};
use std::ops::RangeInclusive;
use std::path::Path;

use serde_json::{Value as Json, json};

use super::console::{Console, Status, read_input, with_environment};
use super::output;
use crate::base::codec;
use crate::base::context::Context;
use crate::base::diagnostic::Severity;
use crate::compile::{self, Plan};
use crate::emit::pack::{self, Packed};
use crate::model::options::Options;
use crate::project::query::Query;
use crate::render::{self, MessageFormat};
use crate::{inspect, project};

/// Terraform turns every string into Unicode's composed form, which leaves text made of these alone:
/// Latin, Cyrillic, punctuation, arrows and signs, kana, Han, Hangul and emoji.
const STABLE_CHARACTERS: [RangeInclusive<char>; 10] = [
    '\u{1}'..='\u{2ff}',
    '\u{400}'..='\u{482}',
    '\u{2010}'..='\u{20c0}',
    '\u{2190}'..='\u{21ff}',
    '\u{2500}'..='\u{27bf}',
    '\u{3041}'..='\u{3096}',
    '\u{30a0}'..='\u{30ff}',
    '\u{4e00}'..='\u{9fff}',
    '\u{ac00}'..='\u{d7a3}',
    '\u{1f300}'..='\u{1faff}',
];

/// Build user-data for Terraform, as the program of an `external` data source
///
/// The query, a JSON object on standard input, has `spec` (a path) or `spec_base64`, `vars` and
/// `secret_vars` (JSON objects as strings), and any option of `ucc build` under its own name.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  data \"external\" \"user_data\" {\n    \
    program = [\"ucc\", \"terraform\"]\n    \
    query   = { spec = \"${path.module}/spec.yaml\", provider = \"aws\" }\n  }")]
pub(super) struct Args {
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args, console: &Console) -> Status {
    if io::stdin().is_terminal() {
        return console.usage("this command is run by Terraform, and reads a query from a pipe");
    }
    let mut cx = Context::default();
    let query = read_input(Path::new("-"), &mut cx)
        .and_then(|input| Query::read(&input.bytes, with_environment(args.options), &mut cx));
    let mut format = console.format;
    let answered = query.and_then(|query| {
        format = query.message_format.unwrap_or(format);
        cx = Context::new(query.options.policy());
        query.secrets.iter().for_each(|secret| cx.secrets.add(secret));
        let answer = answer(&query, format, &mut cx)?;
        output::print(format!("{answer}\n"), &mut cx)
    });
    if answered.is_some() {
        return Status::Done;
    }
    if console.format == MessageFormat::Sarif {
        return console.report(&cx).and(Status::Failed);
    }
    // Terraform passes colour codes through, even under `-no-color`.
    let _ = io::stderr().write_all(render::report(&cx, format, false).as_bytes());
    Some(Status::of(&cx)).filter(|status| *status != Status::Done).unwrap_or(Status::Failed)
}

/// The result, whose values must all be strings.
fn answer(query: &Query, format: MessageFormat, cx: &mut Context) -> Option<Json> {
    let released = compile::in_revision_1(&query.input, &query.options, cx);
    let (plan, packed) = compile::build(&query.input, &query.options, cx)?;
    let warnings = cx.diagnostics().into_iter().filter(|it| it.severity == Severity::Warning);
    let mut answer = json!({
        "user_data_base64": codec::base64(&packed.bytes),
        "format": plan.target.format.to_string(),
        "size": packed.bytes.len().to_string(),
        "limit": plan.target.limit.map(|limit| limit.to_string()).unwrap_or_default(),
        "sha256": codec::sha256(&packed.bytes),
        "fingerprint": inspect::fingerprint(released.as_ref().unwrap_or(&plan.machine)),
        "summary": inspect::view(&plan.machine, &cx.secrets),
        // Standard error is hidden when the program succeeds.
        "warnings": render::report(&project::retell(cx, warnings), format, false),
        "image": plan.image.name(&plan.target).unwrap_or_default(),
    });
    // Left out rather than empty, so that no machine boots with an empty string.
    if let Some(text) = text_form(&plan, &packed) {
        answer["user_data"] = text.into();
    }
    if let Some(payload) = &packed.offloaded {
        answer["offload_base64"] = codec::base64(payload).into();
    }
    Some(answer)
}

/// User-data that fits, and that a Terraform string carries exactly.
fn text_form(plan: &Plan, packed: &Packed) -> Option<String> {
    let is_stable = |c: char| STABLE_CHARACTERS.iter().any(|range| range.contains(&c));
    match str::from_utf8(&packed.bytes) {
        Ok(text) if text.chars().all(is_stable) => Some(text.to_owned()),
        _ => pack::as_text(&plan.machine, &plan.target, packed),
    }
}
