//! Views of a machine that people can review.
