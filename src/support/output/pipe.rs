//! Writing to a reader that may stop early, as `head` does.

use std::io::{ErrorKind, Result, Write};

/// Once its reader has gone, it drops what it is given. So a command still reaches its end, and its status is its own.
pub struct UntilUnread<W>(pub W);

impl<W: Write> Write for UntilUnread<W> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        unless_unread(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> Result<()> {
        unless_unread(self.0.flush(), ())
    }
}

fn unless_unread<T>(outcome: Result<T>, as_if_done: T) -> Result<T> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(as_if_done),
        outcome => outcome,
    }
}
