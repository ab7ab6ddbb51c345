//! A cluster's token and PKI.
