//! Registers this module's descriptors with the event loop.

use std::io;
use std::os::fd::AsRawFd;

use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

pub const BOTH_WAYS: Interest = Interest::READABLE.add(Interest::WRITABLE);

/// A type that owns one descriptor, and keeps that same one until it is dropped.
pub trait Source: AsRawFd {}

impl Source for super::Pty {}
impl Source for super::BarePty {}
impl Source for super::Tty {}
impl Source for std::rc::Rc<super::Tty> {}
impl Source for super::FolderWatch {}

pub fn register<T: Source>(source: T, interest: Interest) -> io::Result<AsyncFd<T>> {
    // SAFETY: that is what `Source` means, and no other module can name the trait.
    Ok(unsafe { AsyncFd::register_with_interest(source, interest) }?)
}

/// Gives up at the first failure, since the other side has then gone.
pub async fn write_all<T: Source>(
    to: &AsyncFd<T>,
    mut rest: &[u8],
    write: impl Fn(&T, &[u8]) -> io::Result<usize>,
) {
    while !rest.is_empty()
        && let Ok(count @ 1..) = to.async_io(Interest::WRITABLE, |to| write(to, rest)).await
    {
        rest = &rest[count..];
    }
}
