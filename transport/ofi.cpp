#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>

#include <array>
#include <cstring>
#include <span>
#include <vector>

#include "runtime/mca/parameter.hpp"
#include "transport/loading.hpp"
#include "transport/wire.hpp"

namespace bugle::transport {
namespace {

using State = Operation::State;

const mca::Parameter<std::string> wanted_provider{
    "transport_ofi_provider", "",
    "The libfabric provider, such as tcp or verbs. Empty means shm for a job on one host, "
    "except with libfabric 1.17, and otherwise libfabric's first."};

constexpr std::uint32_t max_shm_ranks = 256;
static_assert(sizeof(fi_context2) <= sizeof(Operation::scratch));

// The rest of libfabric is inline, and reached through the objects that these return.
struct Libfabric {
  SharedLibrary library{"libfabric.so.1"};
  BUGLE_IMPORT(library, fi_dupinfo);
  BUGLE_IMPORT(library, fi_fabric);
  BUGLE_IMPORT(library, fi_freeinfo);
  BUGLE_IMPORT(library, fi_getinfo);
  BUGLE_IMPORT(library, fi_strerror);
  BUGLE_IMPORT(library, fi_version);

  // After a receive with a wildcard, this version's shm misses messages and mixes them up.
  bool shm_has_wildcards() const { return fi_version() != FI_VERSION(1, 17); }
};

using Info = std::unique_ptr<fi_info, decltype(&fi_freeinfo)>;

template <class Object>
struct Owned {
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (object != nullptr) fi_close(&object->fid);
  }

  Object* object = nullptr;
};

Info find_provider(const Libfabric& api, const std::string& name, bool across_hosts) {
  const Info hints(api.fi_dupinfo(nullptr), api.fi_freeinfo);
  hints->caps = FI_TAGGED | (across_hosts ? FI_LOCAL_COMM | FI_REMOTE_COMM : 0);
  hints->mode = FI_CONTEXT | FI_CONTEXT2;
  hints->ep_attr->type = FI_EP_RDM;
  hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
  hints->domain_attr->mr_mode = FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
  if (!name.empty()) hints->fabric_attr->prov_name = ::strdup(name.c_str());
  fi_info* found = nullptr;
  api.fi_getinfo(FI_VERSION(1, 9), nullptr, nullptr, 0, hints.get(), &found);
  return {found, api.fi_freeinfo};
}

Info choose_provider(const Libfabric& api, const Opening& opening) {
  const auto name = wanted_provider(opening.settings);
  const bool across_hosts = opening.local_size < opening.size;
  if (name.empty() && !across_hosts && opening.size <= max_shm_ranks && api.shm_has_wildcards()) {
    if (auto shm = find_provider(api, "shm", false)) return shm;
  }
  if (auto found = find_provider(api, name, across_hosts)) return found;
  throw runtime_failure(
      "libfabric has no provider{} for tagged messages{}; check {} and FI_PROVIDER",
      name.empty() ? "" : fmt::format(" \"{}\"", name), across_hosts ? " between hosts" : "",
      wanted_provider.name());
}

class OfiWire final : public Wire {
 public:
  explicit OfiWire(const Opening& opening)
      : info_(choose_provider(api_, opening)), peers_(opening.size) {
    fi_av_attr table{.type = info_->domain_attr->av_type, .count = opening.size};
    fi_cq_attr queue{.format = FI_CQ_FORMAT_TAGGED};
    require(api_.fi_fabric(info_->fabric_attr, &fabric_.object, nullptr), "open its fabric");
    require(fi_domain(fabric_.object, info_.get(), &domain_.object, nullptr), "open its domain");
    require(fi_av_open(domain_.object, &table, &table_.object, nullptr), "make an address table");
    require(fi_cq_open(domain_.object, &queue, &queue_.object, nullptr), "make a queue");
    require(fi_endpoint(domain_.object, info_.get(), &endpoint_.object, nullptr),
            "make an endpoint");
    require(fi_ep_bind(endpoint_.object, &table_.object->fid, 0), "bind its address table");
    require(fi_ep_bind(endpoint_.object, &queue_.object->fid, FI_TRANSMIT | FI_RECV),
            "bind its queue");
    require(fi_enable(endpoint_.object), "enable its endpoint");
    // Other providers may keep an injected message until this rank next calls them.
    if (provider() == "shm") inject_below_ = info_->tx_attr->inject_size + 1;
    has_wildcards_ = provider() != "shm" || api_.shm_has_wildcards();
  }

  std::string kind() const override { return fmt::format("ofi ({})", provider()); }

  std::string address() const override {
    std::string name(256, '\0');
    auto size = name.size();
    require(fi_getname(&endpoint_.object->fid, name.data(), &size), "name its endpoint");
    return name.substr(0, size);
  }

  void connect(Rank peer, const std::string& address) override {
    const int count = fi_av_insert(table_.object, address.c_str(), 1, &peers_[peer], 0, nullptr);
    require(count == 0 ? -FI_EADDRNOTAVAIL : count, fmt::format("address rank {}", peer));
  }

  bool send(Operation& send) override {
    const auto peer = peers_[send.peer];
    if (send.size >= inject_below_) {
      return took(
          send, fi_tsend(endpoint_.object, send.data, send.size, nullptr, peer, send.label, &send));
    }
    const auto result = fi_tinject(endpoint_.object, send.data, send.size, peer, send.label);
    if (result == 0) send.state = State::done;
    return took(send, result);
  }

  bool receive(Operation& receive) override {
    if (receive.ignored != 0 && !has_wildcards_) {
      throw bad_input("libfabric 1.17's shm cannot match any_source or any_tag; set {} to tcp",
                      wanted_provider.name());
    }
    const auto result = fi_trecv(endpoint_.object, receive.data, receive.size, nullptr,
                                 FI_ADDR_UNSPEC, receive.label, receive.ignored, &receive);
    // That is how shm says that it holds as many receives as it can.
    return result != -FI_ENOMEM && took(receive, result);
  }

  void cancel(Operation& receive) override { fi_cancel(&endpoint_.object->fid, &receive); }

  // Many at once, since a long wait naps after each call.
  void progress() override {
    std::array<fi_cq_tagged_entry, 64> entries;
    const auto count = fi_cq_read(queue_.object, entries.data(), entries.size());
    if (count > 0) {
      for (const auto& entry : std::span(entries).first(count)) {
        end(*static_cast<Operation*>(entry.op_context), State::done, entry.tag, entry.len);
      }
    } else if (count == -FI_EAVAIL) {
      take_error();
    } else if (count != -FI_EAGAIN) {
      require(count, "read its queue");
    }
  }

 private:
  std::string_view provider() const { return info_->fabric_attr->prov_name; }
  const char* explain(ssize_t code) const { return api_.fi_strerror(static_cast<int>(code)); }

  void require(ssize_t result, std::string_view action) const {
    if (result >= 0) return;
    throw runtime_failure("libfabric's {} provider cannot {}: {}", provider(), action,
                          explain(-result));
  }

  bool took(Operation& operation, ssize_t result) const {
    if (result == 0) return true;
    if (result == -FI_EAGAIN) return false;
    operation.state = State::failed;
    operation.failure = explain(-result);
    return true;
  }

  static void end(Operation& operation, State state, Label label, std::size_t size) {
    operation.state = state;
    if (operation.is_send) return;
    operation.label = label;
    operation.size = size;
  }

  void take_error() {
    fi_cq_err_entry error{};
    if (fi_cq_readerr(queue_.object, &error, 0) != 1) return;
    const int code = std::abs(error.err);  // shm gives it negated
    auto* operation = static_cast<Operation*>(error.op_context);
    if (operation == nullptr) return require(-code, "carry a message");
    if (code == FI_ETRUNC) return end(*operation, State::truncated, error.tag, 0);
    operation->state = code == FI_ECANCELED ? State::cancelled : State::failed;
    operation->failure = explain(code);
  }

  Libfabric api_;
  Info info_;
  Owned<fid_fabric> fabric_;
  Owned<fid_domain> domain_;
  Owned<fid_av> table_;
  Owned<fid_cq> queue_;
  Owned<fid_ep> endpoint_;
  std::vector<fi_addr_t> peers_;
  std::size_t inject_below_ = 0;
  bool has_wildcards_ = true;
};

std::unique_ptr<Wire> open(const Opening& opening) { return std::make_unique<OfiWire>(opening); }

const mca::Component component{framework, "ofi", 10, "libfabric: shm, tcp, verbs and the rest.",
                               [](const mca::Settings&, const Context&) { return offer(&open); }};

}  // namespace
}  // namespace bugle::transport
