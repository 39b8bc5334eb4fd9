// courier SCENE: one rank of the transport tests. It prints "error: ..." for each exception.

#include <unistd.h>

#include <bugle/bugle.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <numeric>
#include <stdexcept>

namespace {

using bugle::World;
using Bytes = std::vector<unsigned char>;

void expect(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

template <class Call>
bool report(const Call& call) {
  try {
    call();
    return true;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return false;
  }
}

Bytes pattern(int from, std::size_t size) {
  Bytes bytes(size);
  for (std::size_t at = 0; at < size; ++at) bytes[at] = at % 251 + at / 4093 + from + size;
  return bytes;
}

bool is_loaded(const char* library) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find(library) != std::string::npos) return true;
  }
  return false;
}

void idle(World& world) {
  std::printf("rank=%d psm2=%d libfabric=%d\n", world.rank(), is_loaded("libpsm2"),
              is_loaded("libfabric"));
}

void describe(World& world) {
  const auto name = world.transport();
  const auto hfi = world.hfi().value_or(bugle::HfiContext{});
  std::printf("rank=%d transport=%.3s unit=%u port=%u lid=%u mtu=%u id=%016lx libfabric=%d\n",
              world.rank(), name.c_str(), hfi.unit, hfi.port, hfi.id.lid, hfi.mtu, hfi.id.value,
              is_loaded("libfabric"));
}

// Every rank sends every size to every rank, itself included.
void sizes(World& world) {
  for (const std::size_t size : {0, 1, 8, 1024, 1025, 4097, 16385, 65537, 300001, 4 << 20}) {
    const auto sent = pattern(world.rank(), size);
    for (int step = 0; step < world.size(); ++step) {
      const int from = (world.rank() + world.size() - step) % world.size();
      auto sending = world.start_send((world.rank() + step) % world.size(), 7, sent.data(), size);
      Bytes got(size + 1);
      const auto envelope = world.receive(from, 7, got.data(), got.size());
      got.resize(envelope.size);
      expect(envelope.source == from && envelope.tag == 7 && got == pattern(from, size), "intact");
      sending.wait();
    }
  }
  describe(world);
}

void matching(World& world) {
  world.open_endpoint();
  int value = 0;
  expect(!world.start_receive(0, 99, &value, sizeof value).test(), "nothing has tag 99");
  world.barrier();
  if (world.rank() != 0) {
    for (int tag : {99, 1, 1 << 30}) world.send(0, tag, &tag, sizeof tag);
    world.receive(0, 0, nullptr, 0);
    for (int count = 0; count < 3000; ++count) world.send(0, 5, &count, sizeof count);
    return;
  }
  for (int from = 1; from < world.size(); ++from) {
    expect(world.receive(bugle::any_source, 1, &value, sizeof value).source > 0, "any source");
    expect(world.receive(from, bugle::any_tag, &value, sizeof value).tag == 99, "any tag");
    auto late = world.start_receive(from, 1 << 30, &value, sizeof value);
    while (!late.test()) continue;
    expect(value == 1 << 30, "by tag");
    world.send(from, 0, nullptr, 0);
    for (int count = 0; count < 3000; ++count) {
      world.receive(from, 5, &value, sizeof value);
      expect(value == count, "in order");
    }
  }
}

// More requests at once than libfabric's shm holds.
void backlog(World& world) {
  std::vector<int> sent(3000), got(sent.size());
  std::iota(sent.begin(), sent.end(), 0);
  const int peer = 1 - world.rank();
  std::vector<bugle::Request> requests;
  requests.reserve(2 * sent.size());
  for (int& value : got) requests.push_back(world.start_receive(peer, 0, &value, sizeof value));
  for (int& value : sent) requests.push_back(world.start_send(peer, 0, &value, sizeof value));
  for (auto& request : requests) request.wait();
  expect(got == sent, "in order");
}

void mistakes(World& world) {
  Bytes bytes(100);
  world.open_endpoint();
  if (world.rank() == 1) {
    for (const int tag : {2, 1}) world.send(0, tag, bytes.data(), bytes.size());
    return;
  }
  report([&] { world.send(2, 0, bytes.data(), 1); });
  report([&] { world.send(1, -1, bytes.data(), 1); });
  report([&] { world.send(1, 0, bytes.data(), bugle::max_message_bytes + 1); });
  expect(world.receive(1, 2, bytes.data(), bytes.size()).size == bytes.size(), "still open");
  report([&] { world.receive(1, 1, bytes.data(), 10); });
}

void lose_rank_1(World& world) {
  world.open_endpoint();
  if (world.rank() == 0) return world.send(1, 0, nullptr, 0);
  world.receive(0, 0, nullptr, 0);
  ::raise(SIGKILL);
}

void killed(World& world) {
  lose_rank_1(world);
  world.receive(1, 0, nullptr, 0);
}

void killed_unnamed(World& world) {
  lose_rank_1(world);
  world.receive(bugle::any_source, 0, nullptr, 0);
}

void flood(World& world) {
  lose_rank_1(world);
  while (true) world.send(1, 0, "hello", 5);
}

void deserted(World& world) {
  world.open_endpoint();
  if (world.rank() == 0) world.receive(1, 0, nullptr, 0);
}

void interrupts(World& world) {
  for (const bool on : {false, true, true, false, false}) world.set_receive_interrupts(on);
}

// Waits until the adapter fails, and then tries again.
void wait(World& world) {
  world.open_endpoint();
  std::puts("ready");
  std::fflush(stdout);
  for (int attempt = 0; attempt < 3; ++attempt) report([&] { world.receive(0, 0, nullptr, 0); });
}

}  // namespace

int main(int, char** argv) {
  const std::map<std::string, void (*)(World&)> scenes{
      {"idle", idle},       {"describe", describe},
      {"sizes", sizes},     {"matching", matching},
      {"backlog", backlog}, {"mistakes", mistakes},
      {"killed", killed},   {"killed-unnamed", killed_unnamed},
      {"flood", flood},     {"deserted", deserted},
      {"wait", wait},       {"interrupts", interrupts}};
  return !report([&] {
    World world;
    scenes.at(argv[1])(world);
  });
}
