//! Recording. Poses travel from `watch` through `cast` to `session`, once a frame, at `node`'s call.

mod cast;
mod node;
mod session;
mod shapes;
mod transform;
mod watch;

pub use session::wait_for_files;
