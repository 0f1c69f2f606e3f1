//! Who is at the other end of a socket, and passing a descriptor along one.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};

use super::Pid;

pub(super) struct Peer {
    pub user: u32,
    pub pid: Pid,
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
