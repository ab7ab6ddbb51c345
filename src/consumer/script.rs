//! Finds where one shell command ends and the next begins.

use crate::syntax::schema::Text;
use crate::syntax::shell;

/// How many entries one command may be spread over. Past that, the rest is taken as one.
const MOST_ENTRIES: usize = 200;

/// Joins the entries of `runcmd` that mean nothing apart, such as an `if` and its `fi`.
///
/// cloud-init pastes all entries into one script, while each step has to stand alone.
pub(super) fn whole_commands(entries: Vec<Text>) -> impl Iterator<Item = Text> {
    let mut entries = entries.into_iter().filter(|entry| !entry.trim().is_empty());
    std::iter::from_fn(move || {
        let (mut command, mut joined) = (entries.next()?, 1);
        while (joined > MOST_ENTRIES || shell::scan(&command).is_unfinished)
            && let Some(next) = entries.next()
        {
            command.value.push('\n');
            command.value += &next;
            command.span = command.span.to(next.span);
            joined += 1;
        }
        Some(command)
    })
}

/// Builtins whose effect lasts to the end of a script, and that no step passes on.
const STATE_BUILTINS: &[&str] =
    &["set", "trap", "exit", "exec", "shopt", "umask", "ulimit", "alias", "source", "."];

fn affects_later_commands(text: &str) -> bool {
    let scan = shell::scan(text);
    let mut programs = scan.commands.iter().filter_map(|command| command.words.first());
    !scan.functions.is_empty() || programs.any(|word| STATE_BUILTINS.contains(&word.value.as_str()))
}

/// Whether `text` reads something that the command before it left behind.
fn depends_on_previous(text: &str) -> bool {
    let scan = shell::scan(text);
    let mut variables = scan.variables.iter().map(|range| &text[range.clone()]);
    variables.any(|it| matches!(it, "$?" | "$!" | "${?}" | "${!}"))
        || scan.commands.first().is_some_and(|command| command.program() == "wait")
}

/// Whole `commands` of one script, as texts that can run separately. From the first command that
/// a later one depends on, the rest are joined into one.
pub(crate) fn separable(commands: &[&str]) -> Vec<String> {
    let is_needed_later = |index: &usize| {
        let is_read = commands.get(index + 1).is_some_and(|next| depends_on_previous(next));
        is_read || affects_later_commands(commands[*index])
    };
    let (apart, together) =
        commands.split_at((0..commands.len()).find(is_needed_later).unwrap_or(commands.len()));
    let together = Some(together.join("\n")).filter(|script| !script.is_empty());
    apart.iter().map(|command| (*command).to_owned()).chain(together).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_joined_only_where_they_belong_together() {
        let cases: [(&[&str], usize); 11] = [
            (&["if true; then", "echo fi", "fi", "echo if"], 2),
            (&["cat <<'EOF' >/a", "it's", "EOF", "ls"], 2),
            (&["for a in 1 2; do echo $a; done", "ls"], 2),
            (&["a \\", "b &&", "c", "d # it's"], 2),
            (&["f() {", "echo ${#a}", "}", "f"], 2),
            (&["echo \"a", "b\"", "ls"], 2),
            (&["cat <<<word", "echo $((1<<2))", "ls"], 3),
            (&["sleep 1 &", "ls"], 2),
            (&["(", "cd /tmp", "make", ") >/log", "ls"], 2),
            (&["a=$(", "b", ")", "c=(", "d", ")"], 2),
            (&["case $a in", "b) c;;", "esac", "ls"], 2),
        ];
        for (entries, count) in cases {
            let texts = entries.iter().map(|entry| Text::from(*entry)).collect();
            assert_eq!(whole_commands(texts).count(), count, "{entries:?}");
        }
    }
}
