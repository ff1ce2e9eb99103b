//! The attributes of wsp. Use them through `wsp-core`.
