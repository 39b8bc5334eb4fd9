#include <algorithm>
#include <cstdio>

#include "runtime/mca/parameter.hpp"
#include "runtime/os/affinity.hpp"
#include "transport/hfi/device.hpp"
#include "transport/hfi/endpoint_id.hpp"
#include "transport/hfi/inventory.hpp"
#include "transport/hfi/own_units.hpp"
#include "transport/hfi/psm2.hpp"
#include "transport/watchdog.hpp"
#include "transport/wire.hpp"

namespace bugle::hfi {
namespace {

using os::ScopedVariable;
using transport::Label;
using transport::Opening;
using transport::Operation;
using State = Operation::State;

const mca::Parameter<double> link_timeout{
    "transport_hfi_link_timeout", 70, "Seconds that an HFI's link may be down before a rank fails.",
    mca::Range{0, 86400}};
const mca::Parameter<bool> interrupts{
    "transport_hfi_interrupts", true,
    "Whether a thread of PSM2's serves urgent packets while the rank computes. PSM2_RCVTHREAD "
    "overrides it."};

// PSM2 copies so few bytes at once, and needs no request for them.
constexpr std::size_t max_copied_bytes = 1024;
constexpr std::int64_t close_nanoseconds = 2'000'000'000;

class Psm2Wire final : public transport::Wire {
 public:
  Psm2Wire(const Opening& opening, const Units& units, const UnitOrder& order,
           const Request& request)
      : rank_(opening.rank),
        peers_(opening.size),
        watchdog_(opening.on_stuck),
        opened_(psm2_.open(order, request)) {
    require(psm2_.psm2_mq_init(opened_.endpoint, PSM2_MQ_ORDERMASK_ALL, nullptr, 0, &queue_),
            "make a queue");
    context_ = {decode_endpoint_id(opened_.id), opened_.unit};
    if (context_.id.shared_memory_only) return;
    const auto& unit = *std::ranges::find(units, opened_.unit, &Unit::id);
    context_.port = active_port(unit, request.port)->number;
    context_.mtu = read_mtu();
    device_.emplace(unit.id, Health::Seconds(link_timeout(opening.settings)),
                    std::string_view(std::getenv("PSM2_RCVTHREAD")) != "0");
  }

  ~Psm2Wire() override {
    device_.reset();
    psm2_.psm2_ep_close(opened_.endpoint, closing_, close_nanoseconds);
    psm2_.psm2_finalize();
  }

  std::string kind() const override { return "hfi"; }
  std::string address() const override { return std::to_string(opened_.id); }

  void connect(Rank peer, const std::string& address) override {
    const psm2_epid_t id = std::stoull(address);
    psm2_error_t detail = PSM2_OK;
    const auto code = watchdog_.guard(peer, [&] {
      return psm2_.psm2_ep_connect(opened_.endpoint, 1, &id, nullptr, &detail, &peers_[peer], 0);
    });
    if (code != PSM2_OK) check();
    require(code, fmt::format("connect rank {} to rank {}", rank_, peer));
  }

  bool send(Operation& send) override {
    const Rank peer = send.peer;
    const auto size = static_cast<std::uint32_t>(send.size);
    const bool is_copied = size <= max_copied_bytes && peer != rank_;
    // Either call waits while the peer's queue is full.
    const auto code = watchdog_.guard(peer, [&] {
      return is_copied ? psm2_.psm2_mq_send(queue_, peers_[peer], 0, send.label, send.data, size)
                       : psm2_.psm2_mq_isend(queue_, peers_[peer], 0, send.label, send.data, size,
                                             &send, request_of(send));
    });
    if (is_copied || code != PSM2_OK) end(send, code);
    return true;
  }

  bool receive(Operation& receive) override {
    const auto code = psm2_.psm2_mq_irecv(queue_, receive.label, ~receive.ignored, 0, receive.data,
                                          static_cast<std::uint32_t>(receive.size), &receive,
                                          request_of(receive));
    if (code != PSM2_OK) end(receive, code);
    return true;
  }

  void cancel(Operation& receive) override {
    if (psm2_.psm2_mq_cancel(request_of(receive)) != PSM2_OK) return;
    psm2_.psm2_mq_test(request_of(receive), nullptr);
    receive.state = State::cancelled;
  }

  void progress() override {
    int count = 1;
    psm2_.psm2_mq_ipeek_dequeue_multi(queue_, this, &take_completion, &count);
  }

  void close_in_order() override { closing_ = PSM2_EP_CLOSE_GRACEFUL; }

  void check() override {
    if (device_) device_->check();
  }

  std::optional<HfiContext> hfi() const override { return context_; }

  void set_receive_interrupts(bool on) override {
    if (device_) device_->set_receive_interrupts(on);
  }

 private:
  static psm2_mq_req_t* request_of(Operation& operation) {
    return reinterpret_cast<psm2_mq_req_t*>(operation.scratch.data());
  }

  static int take_completion(psm2_mq_req_user* request, void* self, int) {
    const auto& wire = *static_cast<Psm2Wire*>(self);
    auto& operation = *static_cast<Operation*>(request->context);
    const auto code = static_cast<psm2_error_t>(request->error_code);
    if (operation.is_send) {
      wire.end(operation, code == PSM2_MQ_TRUNCATION ? PSM2_OK : code);
    } else {
      wire.end(operation, request->send_msglen > operation.size ? PSM2_MQ_TRUNCATION : code);
      operation.label = Label{request->tag.tag1} << 32 | request->tag.tag0;
      operation.size = request->recv_msglen;
    }
    return 1;
  }

  void end(Operation& operation, psm2_error_t code) const {
    operation.state = State::done;
    if (code == PSM2_OK) return;
    operation.state = code == PSM2_MQ_TRUNCATION ? State::truncated : State::failed;
    operation.failure = psm2_.psm2_error_get_string(code);
  }

  void require(psm2_error_t code, std::string_view action) const {
    if (code != PSM2_OK) throw runtime_failure("PSM2 cannot {}: {}", action, psm2_.explain(code));
  }

  // The library tells it only for a connection, and any will do.
  unsigned read_mtu() {
    connect(rank_, address());
    std::array<psm2_info_query_arg_t, 2> connection{{{.mq = queue_}, {.epaddr = peers_[rank_]}}};
    std::uint32_t mtu = 0;
    psm2_.psm2_info_query(PSM2_INFO_QUERY_MTU, &mtu, connection.size(), connection.data());
    return mtu;
  }

  Psm2 psm2_;
  Rank rank_;
  std::vector<psm2_epaddr_t> peers_;
  transport::Watchdog watchdog_;
  Psm2::Opened opened_;
  psm2_mq_t queue_ = nullptr;
  HfiContext context_;
  std::optional<Device> device_;
  int closing_ = PSM2_EP_CLOSE_FORCE;
};

ScopedVariable unless_set(const char* name, const std::string& value) {
  const char* users = std::getenv(name);
  return {name, users != nullptr ? users : value};
}

std::unique_ptr<transport::Wire> open(const Opening& opening) {
  const auto sysfs = sysfs_folder(opening.settings);
  const auto units = read_units(sysfs);
  auto request = read_request(opening.environment, opening.key);
  request.key = key_from(opening.key);  // only some hosts' ranks may have been given one
  if (!request.warning.empty() && opening.rank == 0 &&
      !opening.environment.contains("BUGLE_SESSION")) {
    std::fprintf(stderr, "bugle: %s\n", request.warning.c_str());
  }
  const auto order = own_units(units, request, opening.environment,
                               {opening.local_rank, opening.local_size, os::own_cpus()});

  // PSM2 groups ranks as if all were on one unit, so they share contexts only where they must.
  std::uint32_t contexts = 0;
  for (const auto& unit : units) {
    if (std::ranges::count(order, unit.id) > 0) contexts += unit.contexts;
  }
  const auto sharing = unless_set("PSM2_SHAREDCONTEXTS", opening.local_size > contexts ? "1" : "0");
  const auto folder = unless_set("HFI_SYSFS_PATH", sysfs + "/hfi1_0");
  const auto thread = unless_set("PSM2_RCVTHREAD", interrupts(opening.settings) ? "1" : "0");
  return std::make_unique<Psm2Wire>(opening, units, order, request);
}

mca::Offer<transport::Opener> offer(const mca::Settings& settings, const transport::Context&) {
  auto units = read_units(sysfs_folder(settings));
  // Busy contexts are an error later, and no reason to take a slower network.
  for (auto& unit : units) unit.free_contexts = 1;
  try {
    choose(units, std::vector<CpuSet>(1), {});
  } catch (const Error& error) {
    return mca::Unavailable{error.what()};
  }
  return transport::offer(&open);
}

const mca::Component component{transport::framework, "hfi", 50,
                               "PSM2, on the Omni-Path unit that suits each rank.", &offer};

}  // namespace
}  // namespace bugle::hfi
