// transport bugle|bare BYTES ROUNDS: prints the microseconds that a message takes between two ranks
// of one host, through libbugle or on the library that BUGLE_MCA_transport names.

#include <psm2.h>
#include <psm2_mq.h>
#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>

#include <algorithm>
#include <bugle/bugle.hpp>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

void require(long result) {
  if (result != 0) std::abort();
}

std::string swap_addresses(bugle::World& world, const std::string& own) {
  world.put("address", own);
  world.fence();
  return world.get(1 - world.rank(), "address").value();
}

class ThroughBugle {
 public:
  explicit ThroughBugle(bugle::World& world) : world_(world), peer_(1 - world.rank()) {}
  void send(char* data, std::size_t size) { world_.send(peer_, 0, data, size); }
  void receive(char* data, std::size_t size) { world_.receive(peer_, 0, data, size); }

 private:
  bugle::World& world_;
  int peer_;
};

class BarePsm2 {
 public:
  explicit BarePsm2(bugle::World& world) {
    int major = PSM2_VERNO_MAJOR;
    int minor = PSM2_VERNO_MINOR;
    const psm2_uuid_t key{1};
    struct psm2_ep_open_opts options {};
    psm2_epid_t id = 0;
    psm2_error_t detail = PSM2_OK;
    require(psm2_init(&major, &minor));
    psm2_ep_open_opts_get_defaults(&options);
    options.affinity = PSM2_EP_OPEN_AFFINITY_SKIP;
    require(psm2_ep_open(key, &options, &endpoint_, &id));
    require(psm2_mq_init(endpoint_, PSM2_MQ_ORDERMASK_ALL, nullptr, 0, &queue_));
    id = std::stoull(swap_addresses(world, std::to_string(id)));
    require(psm2_ep_connect(endpoint_, 1, &id, nullptr, &detail, &peer_, 0));
  }
  ~BarePsm2() { psm2_finalize(); }

  void send(char* data, std::size_t size) { psm2_mq_send(queue_, peer_, 0, 0, data, size); }
  void receive(char* data, std::size_t size) {
    psm2_mq_req_t request = nullptr;
    psm2_mq_irecv(queue_, 0, ~0ULL, 0, data, size, nullptr, &request);
    psm2_mq_wait(&request, nullptr);
  }

 private:
  psm2_ep_t endpoint_ = nullptr;
  psm2_mq_t queue_ = nullptr;
  psm2_epaddr_t peer_ = nullptr;
};

class BareOfi {
 public:
  explicit BareOfi(bugle::World& world) {
    fi_info* hints = fi_allocinfo();
    hints->caps = FI_TAGGED;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->mr_mode = FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
    hints->fabric_attr->prov_name = ::strdup("shm");
    require(fi_getinfo(FI_VERSION(1, 9), nullptr, nullptr, 0, hints, &info_));
    fid_av* table = open();
    std::string name(256, '\0');
    auto size = name.size();
    require(fi_getname(&endpoint_->fid, name.data(), &size));
    require(fi_av_insert(table, swap_addresses(world, name).data(), 1, &peer_, 0, nullptr) - 1);
  }
  ~BareOfi() { fi_close(&endpoint_->fid); }

  void send(char* data, std::size_t size) {
    if (size <= info_->tx_attr->inject_size) {
      while (fi_tinject(endpoint_, data, size, peer_, 0) == -FI_EAGAIN) poll();
      return;
    }
    while (fi_tsend(endpoint_, data, size, nullptr, peer_, 0, this) == -FI_EAGAIN) poll();
    while (!poll()) continue;
  }
  void receive(char* data, std::size_t size) {
    require(fi_trecv(endpoint_, data, size, nullptr, FI_ADDR_UNSPEC, 0, 0, this));
    while (!poll()) continue;
  }

 private:
  fid_av* open() {
    fid_fabric* fabric = nullptr;
    fid_domain* domain = nullptr;
    fid_av* table = nullptr;
    fi_av_attr table_kind{};
    fi_cq_attr queue_kind{.format = FI_CQ_FORMAT_TAGGED};
    require(fi_fabric(info_->fabric_attr, &fabric, nullptr));
    require(fi_domain(fabric, info_, &domain, nullptr));
    require(fi_av_open(domain, &table_kind, &table, nullptr));
    require(fi_cq_open(domain, &queue_kind, &queue_, nullptr));
    require(fi_endpoint(domain, info_, &endpoint_, nullptr));
    require(fi_ep_bind(endpoint_, &table->fid, 0));
    require(fi_ep_bind(endpoint_, &queue_->fid, FI_TRANSMIT | FI_RECV));
    require(fi_enable(endpoint_));
    return table;
  }

  bool poll() {
    fi_cq_tagged_entry entry;
    return fi_cq_read(queue_, &entry, 1) == 1;
  }

  fi_info* info_ = nullptr;
  fid_cq* queue_ = nullptr;
  fid_ep* endpoint_ = nullptr;
  fi_addr_t peer_ = 0;
};

template <class Link>
void race(bugle::World& world, std::size_t size, int rounds) {
  using Clock = std::chrono::steady_clock;
  constexpr int batches = 9;
  Link link(world);
  std::vector<char> message(size, 'x');
  const int rank = world.rank();
  std::chrono::duration<double, std::micro> best = std::chrono::hours(1);
  for (int batch = 0; batch < batches; ++batch) {
    const auto start = Clock::now();
    for (int round = 0; round < rounds; ++round) {
      if (rank == 0) link.send(message.data(), size);
      link.receive(message.data(), size);
      if (rank == 1) link.send(message.data(), size);
    }
    best = std::min<decltype(best)>(best, Clock::now() - start);
  }
  // Rank 0 must not close while the other's last send awaits its answer.
  rank == 0 ? link.receive(message.data(), 0) : link.send(message.data(), 0);
  if (rank == 0) std::printf("microseconds=%f\n", best.count() / rounds / 2);
}

}  // namespace

int main(int, char** argv) {
  bugle::World world;
  const bool is_hfi = std::strcmp(std::getenv("BUGLE_MCA_transport"), "hfi") == 0;
  const auto bare = is_hfi ? race<BarePsm2> : race<BareOfi>;
  const auto chosen = std::strcmp(argv[1], "bare") == 0 ? bare : race<ThroughBugle>;
  chosen(world, std::atol(argv[2]), std::atoi(argv[3]));
}
