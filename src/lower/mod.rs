//! From a machine to the text of one format.
