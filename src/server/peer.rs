//! Whether a loopback connection comes from our own operating-system user.

use std::net::SocketAddr;

/// False also when the system does not tell.
pub fn is_our_user(client: SocketAddr, server: SocketAddr) -> bool {
    let plain = |address: SocketAddr| SocketAddr::new(address.ip().to_canonical(), address.port());
    let is_clients_end = |local, remote| (plain(local), plain(remote)) == (plain(client), plain(server));
    plain(client).ip().is_loopback() && owns_socket(is_clients_end)
}

#[cfg(target_os = "linux")]
fn owns_socket(is_wanted: impl Fn(SocketAddr, SocketAddr) -> bool) -> bool {
    use procfs_core::{ExplicitSystemInfo, FromReadSI, net::TcpNetEntries};
    // Of these, only the byte order bears on a table of sockets.
    let is_little_endian = cfg!(target_endian = "little");
    let system = ExplicitSystemInfo { boot_time_secs: 0, ticks_per_second: 0, page_size: 0, is_little_endian };
    let tables = ["/proc/self/net/tcp", "/proc/self/net/tcp6"].into_iter();
    let mut sockets = tables.flat_map(|path| TcpNetEntries::from_file(path, &system)).flat_map(|table| table.0);
    // A socket that its process has closed has no inode, and shows as root's.
    let found = sockets.find(|socket| socket.inode != 0 && is_wanted(socket.local_address, socket.remote_address));
    found.is_some_and(|socket| socket.uid == rustix::process::geteuid().as_raw())
}

#[cfg(target_os = "macos")]
fn owns_socket(is_wanted: impl Fn(SocketAddr, SocketAddr) -> bool) -> bool {
    use netstat2::{AddressFamilyFlags, ProtocolFlags, ProtocolSocketInfo, iterate_sockets_info};
    use rustix::process::{Pid, geteuid, test_kill_process};
    let sockets = iterate_sockets_info(AddressFamilyFlags::all(), ProtocolFlags::TCP).into_iter().flatten().flatten();
    let wanted = sockets.filter(|socket| match &socket.protocol_socket_info {
        ProtocolSocketInfo::Tcp(tcp) => {
            is_wanted((tcp.local_addr, tcp.local_port).into(), (tcp.remote_addr, tcp.remote_port).into())
        }
        ProtocolSocketInfo::Udp(_) => false,
    });
    // Only root may signal another user's process.
    let is_ours = |pid: u32| Pid::from_raw(pid as i32).is_some_and(|pid| test_kill_process(pid).is_ok());
    !geteuid().is_root() && wanted.flat_map(|socket| socket.associated_pids).any(is_ours)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn owns_socket(_: impl Fn(SocketAddr, SocketAddr) -> bool) -> bool {
    false
}

/// Connects to ourselves, to see that the system tells who did.
pub fn works_here() -> std::io::Result<bool> {
    let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
    let client = std::net::TcpStream::connect(listener.local_addr()?)?;
    Ok(is_our_user(client.local_addr()?, listener.local_addr()?))
}
