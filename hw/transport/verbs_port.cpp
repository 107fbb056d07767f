#include "hw/transport/verbs_port.h"

#include <fcntl.h>
#include <net/if.h>

#include <cstring>
#include <map>

#include "hw/transport/verbs_library.h"
#include "model/basics/descriptor.h"

namespace fabricscope::hw {
namespace {

/// Any value with the top bit clear needs no privilege.
constexpr std::uint32_t queue_key = 0x46534350;

template <auto Release>
struct ReleaseWith {
  template <typename T>
  void operator()(T* handle) const noexcept {
    (verbs().*Release)(handle);
  }
};
template <typename T, auto Release>
using Owned = std::unique_ptr<T, ReleaseWith<Release>>;

using DeviceList = Owned<ibv_device*, &VerbsLibrary::free_device_list>;
using DeviceContext = Owned<ibv_context, &VerbsLibrary::close_device>;

template <typename T>
T* created(T* handle, const char* call) {
  if (!handle) throw_errno(call);
  return handle;
}

struct RealHandle : AddressHandle {
  Owned<ibv_ah, &VerbsLibrary::destroy_ah> handle;
};

class RealPort : public VerbsPort {
 public:
  RealPort(DeviceContext context, std::uint8_t port) : context_(std::move(context)), port_(port) {
    ibv_device_attr_ex device{};
    if (const int code = verbs_get_ctx(context_.get())
                             ->query_device_ex(context_.get(), nullptr, &device, sizeof device))
      throw_errno("ibv_query_device_ex", code);
    clock_ = {device.completion_timestamp_mask, device.hca_core_clock};
    port_count_ = device.orig_attr.phys_port_cnt;
  }

  PortFacts facts() override {
    const ibv_port_attr port = query_port();
    return {.link_layer = port.link_layer == IBV_LINK_LAYER_ETHERNET     ? LinkLayer::ethernet
                          : port.link_layer == IBV_LINK_LAYER_INFINIBAND ? LinkLayer::infiniband
                                                                         : LinkLayer::other,
            .is_active = port.state == IBV_PORT_ACTIVE,
            .mtu_bytes = 128U << port.active_mtu,
            .clock = clock_};
  }

  std::vector<GidEntry> gids() override {
    std::vector<GidEntry> entries;
    std::vector<ibv_gid_entry> table(port_count_ * query_port().gid_tbl_len);
    const ssize_t count = verbs().query_gid_table(context_.get(), table.data(), table.size(), 0,
                                                  sizeof(ibv_gid_entry));
    if (count < 0) throw_errno("ibv_query_gid_table", static_cast<int>(-count));
    for (ibv_gid_entry& entry : std::span(table).first(count)) {
      if (entry.port_num != port_) continue;
      std::array<char, IF_NAMESIZE> netdev{};
      if_indextoname(entry.ndev_ifindex, netdev.data());
      entries.push_back({entry.gid_index,
                         IpAddress::from_bytes({reinterpret_cast<char*>(entry.gid.raw), 16}),
                         entry.gid_type == IBV_GID_TYPE_ROCE_V2, netdev.data()});
    }
    return entries;
  }

  std::span<std::uint8_t> start(std::size_t buffer_bytes, std::uint32_t depth) override {
    buffer_.resize(buffer_bytes);
    domain_.reset(created(verbs().alloc_pd(context_.get()), "ibv_alloc_pd"));
    region_.reset(created(
        verbs().reg_mr(domain_.get(), buffer_.data(), buffer_.size(), IBV_ACCESS_LOCAL_WRITE),
        "ibv_reg_mr (is `ulimit -l` too low?)"));
    channel_.reset(created(verbs().create_comp_channel(context_.get()), "ibv_create_comp_channel"));
    if (fcntl(channel_->fd, F_SETFL, O_NONBLOCK) != 0) throw_errno("fcntl");
    if (clock_.exists()) {
      ibv_cq_init_attr_ex wanted{.cqe = depth,
                                 .channel = channel_.get(),
                                 .wc_flags = IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_QP_NUM |
                                             IBV_WC_EX_WITH_COMPLETION_TIMESTAMP};
      stamped_ = created(ibv_create_cq_ex(context_.get(), &wanted), "ibv_create_cq_ex");
      completions_.reset(ibv_cq_ex_to_cq(stamped_));
    } else {
      completions_.reset(created(
          verbs().create_cq(context_.get(), static_cast<int>(depth), nullptr, channel_.get(), 0),
          "ibv_create_cq"));
    }
    ibv_req_notify_cq(completions_.get(), 0);
    return buffer_;
  }

  std::uint32_t create_queue(std::uint32_t send_depth, std::uint32_t receive_depth) override {
    ibv_qp_init_attr wanted{.send_cq = completions_.get(),
                            .recv_cq = completions_.get(),
                            .cap = {send_depth, receive_depth, 1, 1, 0},
                            .qp_type = IBV_QPT_UD};
    Owned<ibv_qp, &VerbsLibrary::destroy_qp> queue(
        created(verbs().create_qp(domain_.get(), &wanted), "ibv_create_qp"));
    if (const int code = make_ready(*queue)) throw_errno("ibv_modify_qp", code);
    const std::uint32_t number = queue->qp_num;
    queues_[number] = std::move(queue);
    return number;
  }

  bool recover(std::uint32_t number) override {
    ibv_qp& queue = *queues_.at(number);
    ibv_qp_attr state{};
    ibv_qp_init_attr unused{};
    if (verbs().query_qp(&queue, &state, IBV_QP_STATE, &unused) != 0 ||
        state.qp_state == IBV_QPS_RTS)
      return false;
    ibv_qp_attr reset{.qp_state = IBV_QPS_RESET};
    return verbs().modify_qp(&queue, &reset, IBV_QP_STATE) == 0 && make_ready(queue) == 0;
  }

  std::shared_ptr<AddressHandle> create_handle(const HandleSpec& spec) override {
    ibv_ah_attr wanted{.grh = {.flow_label = spec.flow_label,
                               .sgid_index = static_cast<std::uint8_t>(spec.gid_index),
                               .hop_limit = 64,
                               .traffic_class = spec.traffic_class},
                       .sl = spec.service_level,
                       .is_global = 1,
                       .port_num = port_};
    std::memcpy(wanted.grh.dgid.raw, spec.peer.bytes.data(), 16);
    auto result = std::make_shared<RealHandle>();
    result->handle.reset(verbs().create_ah(domain_.get(), &wanted));
    if (result->handle) return result;
    if (errno != ETIMEDOUT && errno != EHOSTUNREACH) throw_errno("ibv_create_ah");
    return nullptr;
  }

  bool post_receive(std::uint32_t queue, std::uint64_t work_id,
                    std::span<std::uint8_t> buffer) override {
    ibv_sge piece = piece_of(buffer);
    ibv_recv_wr work{.wr_id = work_id, .sg_list = &piece, .num_sge = 1};
    ibv_recv_wr* refused = nullptr;
    return ibv_post_recv(queues_.at(queue).get(), &work, &refused) == 0;
  }

  bool post_send(std::uint32_t queue, std::uint64_t work_id, std::span<const std::uint8_t> payload,
                 const AddressHandle& handle, std::uint32_t peer_queue) override {
    ibv_sge piece = piece_of(payload);
    ibv_send_wr work{.wr_id = work_id,
                     .sg_list = &piece,
                     .num_sge = 1,
                     .opcode = IBV_WR_SEND,
                     .send_flags = IBV_SEND_SIGNALED};
    work.wr.ud = {static_cast<const RealHandle&>(handle).handle.get(), peer_queue, queue_key};
    ibv_send_wr* refused = nullptr;
    return ibv_post_send(queues_.at(queue).get(), &work, &refused) == 0;
  }

  int descriptor() const override { return channel_->fd; }

  bool poll(std::vector<Completion>& completions) override {
    ibv_cq* signalled = nullptr;
    void* unused = nullptr;
    if (verbs().get_cq_event(channel_.get(), &signalled, &unused) == 0) {
      verbs().ack_cq_events(signalled, 1);
      ibv_req_notify_cq(signalled, 0);
    } else if (errno == EIO) {
      return false;
    }
    stamped_ ? poll_stamped(completions) : poll_plain(completions);
    return true;
  }

  /// Drivers that can take a device from its users answer EIO. The others only remove its files.
  bool is_present() const override {
    ibv_port_attr port{};
    return access(context_->device->dev_path, F_OK) == 0 && query_port(port) != EIO;
  }

 private:
  ibv_port_attr query_port() const {
    ibv_port_attr port{};
    if (const int code = query_port(port)) throw_errno("ibv_query_port", code);
    return port;
  }
  int query_port(ibv_port_attr& port) const {
    return verbs_get_ctx(context_.get())->query_port(context_.get(), port_, &port, sizeof port);
  }

  int make_ready(ibv_qp& queue) const {
    ibv_qp_attr state{.qp_state = IBV_QPS_INIT, .qkey = queue_key, .port_num = port_};
    if (const int code = verbs().modify_qp(
            &queue, &state, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY))
      return code;
    state.qp_state = IBV_QPS_RTR;
    if (const int code = verbs().modify_qp(&queue, &state, IBV_QP_STATE)) return code;
    state.qp_state = IBV_QPS_RTS;
    return verbs().modify_qp(&queue, &state, IBV_QP_STATE | IBV_QP_SQ_PSN);
  }

  ibv_sge piece_of(std::span<const std::uint8_t> bytes) const {
    return {reinterpret_cast<std::uintptr_t>(bytes.data()),
            static_cast<std::uint32_t>(bytes.size()), region_->lkey};
  }

  void poll_plain(std::vector<Completion>& completions) {
    ibv_wc done{};
    while (ibv_poll_cq(completions_.get(), 1, &done) > 0)
      completions.push_back(
          {done.wr_id, done.qp_num, done.status == IBV_WC_SUCCESS, done.byte_len});
  }

  void poll_stamped(std::vector<Completion>& completions) {
    ibv_poll_cq_attr options{};
    if (ibv_start_poll(stamped_, &options) != 0) return;
    do {
      Completion& done = completions.emplace_back(Completion{
          stamped_->wr_id, ibv_wc_read_qp_num(stamped_), stamped_->status == IBV_WC_SUCCESS});
      if (!done.succeeded) continue;
      done.size_bytes = ibv_wc_read_byte_len(stamped_);
      done.nic_ticks = ibv_wc_read_completion_ts(stamped_);
    } while (ibv_next_poll(stamped_) == 0);
    ibv_end_poll(stamped_);
  }

  DeviceContext context_;
  std::uint8_t port_;
  std::size_t port_count_ = 1;
  NicClock clock_;
  std::vector<std::uint8_t> buffer_;
  Owned<ibv_pd, &VerbsLibrary::dealloc_pd> domain_;
  Owned<ibv_mr, &VerbsLibrary::dereg_mr> region_;
  Owned<ibv_comp_channel, &VerbsLibrary::destroy_comp_channel> channel_;
  Owned<ibv_cq, &VerbsLibrary::destroy_cq> completions_;
  /// The same queue, where it gives timestamps.
  ibv_cq_ex* stamped_ = nullptr;
  std::map<std::uint32_t, Owned<ibv_qp, &VerbsLibrary::destroy_qp>> queues_;
};

}  // namespace

std::vector<VerbsPortName> list_verbs_ports() {
  std::vector<VerbsPortName> names;
  int count = 0;
  const DeviceList devices(verbs().get_device_list(&count));
  for (int i = 0; devices && i < count; ++i) {
    const DeviceContext context(verbs().open_device(devices.get()[i]));
    // A device that cannot be opened is listed, so that its user learns why.
    ibv_device_attr device{.phys_port_cnt = 1};
    if (context) verbs().query_device(context.get(), &device);
    for (int port = 1; port <= device.phys_port_cnt; ++port)
      names.push_back({verbs().get_device_name(devices.get()[i]), static_cast<std::uint8_t>(port)});
  }
  return names;
}

std::unique_ptr<VerbsPort> open_verbs_port(const VerbsPortName& name) {
  int count = 0;
  const DeviceList devices(verbs().get_device_list(&count));
  for (int i = 0; devices && i < count; ++i) {
    if (name.device != verbs().get_device_name(devices.get()[i])) continue;
    DeviceContext context(created(verbs().open_device(devices.get()[i]), "ibv_open_device"));
    return std::make_unique<RealPort>(std::move(context), name.port);
  }
  throw_errno(name.device, ENODEV);
}

}  // namespace fabricscope::hw
