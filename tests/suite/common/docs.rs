//! Reads the Markdown pages and the text of `--help`.

/// A page's fenced blocks, each with its language and without the indentation of a list.
pub fn blocks(page: &str) -> Vec<(String, String)> {
    let block = |fenced: &str| {
        let (language, body) = fenced.split_once('\n').unwrap();
        let indentation = body.rsplit('\n').next().unwrap();
        let lines = body.lines().map(|line| line.strip_prefix(indentation).unwrap_or(line));
        (language.to_owned(), Vec::from_iter(lines).join("\n").trim_end().to_owned() + "\n")
    };
    page.split("```").skip(1).step_by(2).map(block).collect()
}

/// The subcommands that a help text lists, except `help`.
pub fn subcommands(help: &str) -> Vec<&str> {
    let section = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let lines = section.take_while(|line| !line.is_empty());
    let names = lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    // A description that is wrapped onto a further line gives an empty name.
    names.filter(|name| !["", "help"].contains(name)).collect()
}
