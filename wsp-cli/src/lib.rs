//! The command line of a wsp tool.
