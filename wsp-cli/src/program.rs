//! What the tool says of itself.

/// The program that the command line belongs to.
#[derive(Clone, Default)]
pub(crate) struct Program {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) description: String,
    /// How to use the methods together, for a model.
    pub(crate) instructions: String,
    /// The values of `--adapter`. `None` where the program has neither that flag nor `--tool`.
    pub(crate) adapters: Option<Vec<String>>,
    /// The method that is called when the line names none.
    pub(crate) default_method: Option<String>,
    /// Whether a flag may be given again, in place of its earlier value.
    pub(crate) last_flag_wins: bool,
    /// The commands that the program adds to the built-in ones.
    pub(crate) commands: Vec<wsp_core::Method>,
}
