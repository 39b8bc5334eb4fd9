// Every rank sends a megabyte to every other, and prints how many bytes reached it over TCP.
#include <linux/tcp.h>
#include <mpi.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

enum { kWords = 1 << 18, kDescriptors = 1024 };

static unsigned long long received_over_tcp(void) {
  unsigned long long total = 0;
  for (int fd = 0; fd < kDescriptors; ++fd) {
    struct tcp_info info;
    socklen_t size = sizeof info;
    if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size) == 0) total += info.tcpi_bytes_received;
  }
  return total;
}

int main(int argc, char** argv) {
  static int sent[kWords], received[kWords];
  int rank, size, wrong = 0;

  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int i = 0; i < kWords; ++i) sent[i] = rank + i;
  for (int step = 1; step < size; ++step) {
    int from = (rank + size - step) % size;
    MPI_Sendrecv(sent, kWords, MPI_INT, (rank + step) % size, 0, received, kWords, MPI_INT, from, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < kWords; ++i) wrong += received[i] != from + i;
  }
  printf("rank=%d wrong=%d tcp=%llu\n", rank, wrong, received_over_tcp());
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
