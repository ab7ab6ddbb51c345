//! One piece of shell as the node runs it.

use std::ops::Range;

use super::excerpt::{Excerpt, range_of};
use crate::base::context::Context;
use crate::base::source::Span;
use crate::model::machine::Step;
use crate::syntax::jinja::without_tags;
use crate::syntax::shell::{self, Command, Scan};

/// What runs a script.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stage<'a> {
    /// ucc's runner.
    Step(&'a Step),
    /// ucc's runner, after a failure.
    OnFailure,
    /// cloud-init, as its `runcmd`.
    Runcmd,
    /// cloud-init, as a part of its own in the final stage.
    Part,
    /// Early in every boot: boot commands and boothooks.
    Boot,
    /// A file at this path, which a step, `runcmd` or a part calls.
    Called(&'a str),
    /// Any other file.
    File(&'a str),
}

#[derive(Debug)]
pub(super) struct Script<'a> {
    pub stage: Stage<'a>,
    /// `/bin/sh` runs it.
    pub is_sh: bool,
    /// jinja's `{% %}` decides which of its lines the shell will see.
    pub has_blocks: bool,
    /// The pieces on lines of their own, with jinja's tags blanked out.
    pub text: String,
    /// Each piece, with its offset in `text`.
    pub pieces: Vec<(usize, Excerpt<'a>)>,
    pub scan: Scan,
}

impl<'a> Script<'a> {
    pub fn new(stage: Stage<'a>, excerpts: Vec<Excerpt<'a>>, is_sh: bool, jinja: bool) -> Self {
        let (mut text, mut pieces) = (String::new(), Vec::new());
        for excerpt in excerpts {
            pieces.push((text.len(), excerpt.clone()));
            text += excerpt.text;
            text += if excerpt.text.ends_with('\n') { "" } else { "\n" };
        }
        let has_blocks = jinja && text.contains("{%");
        if jinja {
            text = without_tags(&text).into_owned();
        }
        let scan = shell::scan(&text);
        Self { stage, is_sh, has_blocks, text, pieces, scan }
    }

    pub fn commands(&self) -> std::slice::Iter<'_, Command> {
        self.scan.commands.iter()
    }

    /// The place of `range`, as far as it lies in the piece where it starts.
    pub fn at(&self, range: &Range<usize>, cx: &mut Context) -> Span {
        let after = self.pieces.partition_point(|(start, _)| *start <= range.start);
        let Some((start, piece)) = self.pieces[..after].last() else { return Span::NONE };
        piece.at(range.start - start..range.end - start, cx)
    }

    /// The place of `part`, which is a slice of the text.
    pub fn place(&self, part: &str, cx: &mut Context) -> Span {
        self.at(&range_of(part, &self.text), cx)
    }

    /// Whether it is part of the bootstrap, which cloud-init's final stage or the runner waits for.
    pub fn is_bootstrap(&self) -> bool {
        !matches!(self.stage, Stage::Boot | Stage::OnFailure | Stage::File(_))
    }

    /// Whether it takes in variables and functions from text that cannot be seen here.
    pub fn imports(&self) -> bool {
        self.commands().any(|command| matches!(command.program(), "source" | "." | "eval"))
    }

    /// The names of the variables that it expands, with the place of each expansion.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &Range<usize>)> {
        self.scan.variables.iter().map(|range| {
            (shell::leading_name(self.text[range.clone()].trim_start_matches(['$', '{'])), range)
        })
    }
}

/// Whether `program` is `sh` rather than bash. `None` if it is neither.
pub(super) fn is_sh(program: &str) -> Option<bool> {
    match program {
        "sh" | "dash" => Some(true),
        "bash" => Some(false),
        _ => None,
    }
}
