//! A few values, found by their types.

use std::any::Any;
use std::sync::Arc;

/// Clones are cheap, and do not see what is inserted later.
#[derive(Clone, Default)]
pub(crate) struct Extensions(Option<Arc<Node<dyn Any + Send + Sync>>>);

struct Node<T: ?Sized> {
    earlier: Extensions,
    value: T,
}

impl Extensions {
    /// Adds a value, which hides any earlier one of its type.
    pub(crate) fn insert<T: Any + Send + Sync>(&mut self, value: T) {
        self.0 = Some(Arc::new(Node { earlier: std::mem::take(self), value }));
    }

    pub(crate) fn get<T: Any>(&self) -> Option<&T> {
        let mut nodes = std::iter::successors(self.0.as_deref(), |node| node.earlier.0.as_deref());
        nodes.find_map(|node| node.value.downcast_ref())
    }
}
