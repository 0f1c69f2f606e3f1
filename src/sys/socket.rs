//! Connecting a socket, who is at its other end, and passing a descriptor along it.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketAddrUnix, SocketType,
};

use super::Pid;

pub(super) struct Peer {
    pub user: u32,
    pub pid: Pid,
}

/// Connecting, and each read and write, fails with `WouldBlock` after `timeout`. The library's own
/// `connect` waits for ever while the listener's queue is full.
pub fn connect(path: &Path, timeout: Duration) -> io::Result<UnixStream> {
    let socket = rustix::net::socket(AddressFamily::UNIX, SocketType::STREAM, None)?;
    rustix::io::fcntl_setfd(&socket, rustix::io::FdFlags::CLOEXEC)?;
    let (stream, address) = (UnixStream::from(socket), SocketAddrUnix::new(path)?);
    stream.set_read_timeout(Some(timeout))?;
    stream.set_write_timeout(Some(timeout))?;
    rustix::io::retry_on_intr(|| rustix::net::connect(&stream, &address))?;
    Ok(stream)
}

/// The peer's process id, which is 0 if it is in a namespace that this process cannot see into.
/// A peer of another user is an error.
pub fn peer(socket: impl AsFd) -> io::Result<Pid> {
    let Peer { user, pid } = super::os::peer(socket.as_fd())?;
    if user != rustix::process::geteuid().as_raw() {
        return Err(io::Error::other(format!(
            "the other end belongs to another user (uid {user})"
        )));
    }
    Ok(pid)
}

/// Whether the peer has stopped sending, which is known before the event loop hears of it.
pub fn has_hung_up(socket: impl AsFd) -> bool {
    match rustix::net::recv(socket, &mut [0], RecvFlags::PEEK | RecvFlags::DONTWAIT) {
        Ok((length, _)) => length == 0,
        Err(error) => error != rustix::io::Errno::AGAIN,
    }
}

/// Whether the peer has stopped listening too, which is known while what it sent is still unread.
pub fn has_left(socket: impl AsFd) -> bool {
    rustix::net::send(socket, &[], SendFlags::DONTWAIT) == Err(rustix::io::Errno::PIPE)
}

pub fn send_with_descriptor(
    socket: impl AsFd,
    bytes: &[u8],
    descriptor: Option<BorrowedFd<'_>>,
) -> io::Result<usize> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if descriptor.is_some() {
        control.push(SendAncillaryMessage::ScmRights(descriptor.as_slice()));
    }
    Ok(rustix::net::sendmsg(
        socket,
        &[IoSlice::new(bytes)],
        &mut control,
        SendFlags::empty(),
    )?)
}

pub fn receive_with_descriptor(
    socket: impl AsFd,
    buffer: &mut [u8],
) -> io::Result<(usize, Option<OwnedFd>)> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let length = rustix::net::recvmsg(
        socket,
        &mut [IoSliceMut::new(buffer)],
        &mut control,
        RecvFlags::empty(),
    )?
    .bytes;
    let descriptor = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    if let Some(descriptor) = &descriptor {
        rustix::io::fcntl_setfd(descriptor, rustix::io::FdFlags::CLOEXEC)?;
    }
    Ok((length, descriptor))
}
