// OpenPMIx talks to its clients over TCP with Nagle's algorithm on. In MPI_Finalize a client sends
// a notice that gets no answer, and its next request then waits 40 ms for the server's delayed ACK.
//
// The kernel goes back to delaying ACKs whenever the server answers, and the library shows its
// host neither its sockets nor its answers. But it sends them all with writev, which Bugle itself
// never calls, so this definition stands in for the C library's and asks for prompt ACKs again.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
extern "C" ssize_t writev(int fd, const iovec* pieces, int count) {
  const auto written = ::syscall(SYS_writev, fd, pieces, count);
  const int error = errno;
  const int on = 1;
  ::setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  ::setsockopt(fd, IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
  errno = error;
  return written;
}
