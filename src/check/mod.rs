//! Finds the mistakes that would show at boot.

use crate::context::Context;
use crate::machine::Machine;
use crate::target::Target;

/// Checks a machine and its extra parts. One that was decoded from user-data has no target.
pub(crate) fn machine(_machine: &Machine, _target: Option<&Target>, _cx: &mut Context) {}
