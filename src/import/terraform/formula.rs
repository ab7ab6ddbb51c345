//! MiniJinja expressions, put together with no more parentheses than they need.

/// How tightly an expression binds, from the loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Conditional,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Concatenation,
    Product,
    Filter,
    Atom,
}

/// A MiniJinja expression. The variables of loops stand in it as [`loop_variable`] spells them.
#[derive(Clone, Debug)]
pub(super) struct Formula {
    pub text: String,
    pub level: Level,
}

impl Formula {
    pub fn new(text: impl Into<String>, level: Level) -> Self {
        Self { text: text.into(), level }
    }

    pub fn string(text: &str) -> Self {
        let escape = |c: char| match c {
            '\\' | '\'' => format!("\\{c}"),
            '\n' => r"\n".to_owned(),
            _ if c.is_control() => format!("\\u{:04x}", u32::from(c)),
            _ => c.to_string(),
        };
        let body: String = text.chars().map(escape).collect();
        // No delimiter may appear, even in quotes.
        let body = body.replace("}}", r"}\u007d").replace("${", r"$\u007b");
        Self::new(format!("'{body}'"), Level::Atom)
    }

    /// The text, in parentheses unless it binds at least as tightly as `level`.
    pub fn at(&self, level: Level) -> String {
        if self.level < level { format!("({})", self.text) } else { self.text.clone() }
    }

    pub fn filter(&self, filter: &str) -> Self {
        Self::new(format!("{} | {filter}", self.at(Level::Filter)), Level::Filter)
    }

    pub fn negated(&self) -> Self {
        Self::new(format!("not {}", self.at(Level::Filter)), Level::Not)
    }

    /// With `width` blanks after each line break.
    pub fn indented(&self, width: usize) -> Self {
        match width {
            0 => self.clone(),
            _ => self.filter(&format!(r"replace('\n', '\n{}')", " ".repeat(width))),
        }
    }

    pub fn choice(condition: &Self, then: &Self, otherwise: &Self) -> Self {
        let [then, condition] = [then, condition].map(|it| it.at(Level::Or));
        Self::new(format!("{then} if {condition} else {}", otherwise.text), Level::Conditional)
    }

    /// `operands` with `operator` between them, unless there is none.
    pub fn chain(operands: Vec<Self>, operator: &str, level: Level) -> Option<Self> {
        if operands.len() < 2 {
            return operands.into_iter().next();
        }
        let texts: Vec<_> = operands.iter().map(|it| it.at(level)).collect();
        Some(Self::new(texts.join(&format!(" {operator} ")), level))
    }
}

/// What stands for the key or the value of a loop until it is known how the loop is written.
pub(super) fn loop_variable(directive: usize, is_key: bool) -> String {
    format!("{LOOP_MARK}{directive}{}{LOOP_MARK}", if is_key { 'k' } else { 'v' })
}

pub(super) const LOOP_MARK: char = '\u{1}';
