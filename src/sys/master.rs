//! A PTY's master, which a second thread can read ahead during a flood. The kernel holds so little
//! that the program and the emulator would otherwise take turns, and not work at the same time.

use std::collections::VecDeque;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak};

/// The most that one read gives: a byte for notices, and the kernel's buffer.
pub const MAX_PACKET: usize = 4097;
const MAX_AHEAD: usize = 16;

/// The one thread that reads ahead. Should it not start, nothing is read ahead.
static READER: LazyLock<Sender<Weak<Master>>> = LazyLock::new(|| {
    let (sender, asked) = mpsc::channel::<Weak<Master>>();
    let _ = std::thread::Builder::new()
        .name("read-ahead".into())
        .spawn(move || {
            for master in asked.iter().filter_map(|master| master.upgrade()) {
                while master.read_one_ahead() {}
                master.is_asked.store(false, Ordering::Relaxed);
            }
        });
    sender
});

pub(super) struct Master {
    fd: OwnedFd,
    /// Packets that have been read ahead, the oldest first.
    ahead: Mutex<VecDeque<Vec<u8>>>,
    /// Held from a read of the kernel until its packet is put away, so that none overtakes another.
    turn: Mutex<()>,
    /// The thread reads only while this is set. It is cleared only with `turn` held.
    may_read_ahead: AtomicBool,
    /// The thread is at work on this master, or will be.
    is_asked: AtomicBool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Master {
    pub fn new(fd: OwnedFd) -> Arc<Self> {
        Arc::new(Self {
            fd,
            ahead: Mutex::default(),
            turn: Mutex::default(),
            may_read_ahead: AtomicBool::new(false),
            is_asked: AtomicBool::new(false),
        })
    }

    /// The length of the next packet. With 0, neither the kernel nor the thread has any, and the
    /// thread takes none from now on. So what comes later makes the descriptor readable, as usual.
    pub fn read(&self, buffer: &mut [u8]) -> usize {
        if let Some(length) = self.take_oldest(buffer) {
            return length;
        }
        let _turn: MutexGuard<'_, ()> = lock(&self.turn);
        let length: usize = self
            .take_oldest(buffer)
            .unwrap_or_else(|| self.read_kernel(buffer));
        if length == 0 {
            self.may_read_ahead.store(false, Ordering::Relaxed);
        }
        length
    }

    pub fn read_ahead(self: &Arc<Self>) {
        self.may_read_ahead.store(true, Ordering::Relaxed);
        if lock(&self.ahead).len() <= MAX_AHEAD / 2 && !self.is_asked.swap(true, Ordering::Relaxed)
        {
            let _ = READER.send(Arc::downgrade(self));
        }
    }

    pub fn is_reading_ahead(&self) -> bool {
        self.may_read_ahead.load(Ordering::Relaxed)
    }

    /// Says how many packets the thread has left for `read`.
    pub fn stop_reading_ahead(&self) -> usize {
        let _turn: MutexGuard<'_, ()> = lock(&self.turn);
        self.may_read_ahead.store(false, Ordering::Relaxed);
        lock(&self.ahead).len()
    }

    fn take_oldest(&self, buffer: &mut [u8]) -> Option<usize> {
        let packet: Vec<u8> = lock(&self.ahead).pop_front()?;
        buffer[..packet.len()].copy_from_slice(&packet);
        Some(packet.len())
    }

    fn read_kernel(&self, buffer: &mut [u8]) -> usize {
        rustix::io::retry_on_intr(|| rustix::io::read(&self.fd, &mut *buffer)).unwrap_or(0)
    }

    /// Says whether there was a packet, and room for it.
    fn read_one_ahead(&self) -> bool {
        let _turn: MutexGuard<'_, ()> = lock(&self.turn);
        if !self.is_reading_ahead() || lock(&self.ahead).len() == MAX_AHEAD {
            return false;
        }
        let mut buffer: [u8; MAX_PACKET] = [0; MAX_PACKET];
        let length: usize = self.read_kernel(&mut buffer);
        if length > 0 {
            lock(&self.ahead).push_back(buffer[..length].to_vec());
        }
        length > 0
    }
}

impl AsFd for Master {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }
}
