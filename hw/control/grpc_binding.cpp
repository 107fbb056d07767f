// Both ends of the gRPC binding share this file, since its headers are very slow to compile.
#include <agent.grpc.pb.h>
#include <grpc/support/log.h>
#include <grpcpp/grpcpp.h>

#include <atomic>
#include <map>
#include <mutex>

#include "hw/control/agent_server.h"
#include "hw/control/call_order.h"
#include "hw/control/relay.h"
#include "model/basics/error.h"
#include "model/basics/log.h"

namespace fabricscope::hw {
namespace {

constexpr int max_message_bytes = 256 << 20;
/// A connection costs milliseconds of CPU, so thousands begun at once would all miss their
/// deadline.
constexpr int max_open_handshakes = 128;
constexpr std::chrono::milliseconds cancel_poll_time{50};

/// A call begins before it is served, and is served before it returns or its server shuts down.
CallOrder calls_begun;
CallOrder calls_served;

/// gRPC would print each refused connection itself; the caller's error says the same.
void redirect_grpc_log() {
  static std::once_flag once;
  std::call_once(once, [] {
    gpr_set_log_function([](gpr_log_func_args* entry) { log_debug(entry->message); });
  });
}

std::string explain(const grpc::Status& status) {
  if (status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED) return "no answer in time";
  const std::string& message = status.error_message();
  if (status.error_code() != grpc::StatusCode::UNAVAILABLE) return message;
  const auto cause = message.rfind(": ");
  return "cannot connect: " + (cause == std::string::npos ? message : message.substr(cause + 2));
}

class GrpcDialer : public Dialer {
 public:
  explicit GrpcDialer(const std::optional<TlsIdentity>& identity)
      : credentials_(identity ? grpc::SslCredentials(
                                    {identity->authority, identity->key, identity->certificate})
                              : grpc::InsecureChannelCredentials()) {}

  void call(std::vector<AgentCall>& calls) override {
    calls_begun.publish();
    grpc::CompletionQueue queue;
    std::vector<Pending> pending(calls.size());
    std::vector<Pending*> unconnected;
    for (std::size_t i = 0; i < calls.size(); ++i) {
      pending[i].call = &calls[i];
      pending[i].must_connect = !has_stub(calls[i].target);
      if (pending[i].must_connect)
        unconnected.push_back(&pending[i]);
      else
        start(pending[i], queue);
    }
    auto next = unconnected.begin();
    while (next != unconnected.end() && next - unconnected.begin() < max_open_handshakes)
      start(**next++, queue);
    for (std::size_t count = 0; count < calls.size(); ++count) {
      void* tag = nullptr;
      bool unused = false;
      while (queue.AsyncNext(&tag, &unused, std::chrono::system_clock::now() + cancel_poll_time) ==
             grpc::CompletionQueue::TIMEOUT)
        if (is_cancelled_)
          for (Pending& one : pending) one.context.TryCancel();
      const auto& ended = *static_cast<Pending*>(tag);
      if (!ended.status.ok()) fail(ended);
      if (ended.must_connect && next != unconnected.end()) start(**next++, queue);
    }
    calls_served.observe();
  }

  void cancel() override { is_cancelled_ = true; }

 private:
  struct Pending {
    AgentCall* call = nullptr;
    bool must_connect = false;
    std::shared_ptr<rpc::Agent::Stub> stub;
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientAsyncResponseReader<rpc::Answers>> reader;
    grpc::Status status;
  };

  void start(Pending& one, grpc::CompletionQueue& queue) {
    one.stub = stub_for(one.call->target);
    one.context.set_deadline(std::chrono::system_clock::now() +
                             std::chrono::milliseconds(one.call->envelope.deadline_ms()));
    one.reader = one.stub->AsyncExchange(&one.context, one.call->envelope, &queue);
    one.reader->Finish(&one.call->answers, &one.status, &one);
  }

  void fail(const Pending& one) {
    one.call->error = explain(one.status);
    // A fresh channel connects at once, where this one would back off or stay half open.
    const std::scoped_lock lock(mutex_);
    stubs_.erase(one.call->target);
  }

  bool has_stub(const std::string& target) {
    const std::scoped_lock lock(mutex_);
    return stubs_.contains(target);
  }

  std::shared_ptr<rpc::Agent::Stub> stub_for(const std::string& target) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<rpc::Agent::Stub>& stub = stubs_[target];
    if (stub) return stub;
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(max_message_bytes);
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
    arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
    arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    // The scheme keeps a host called `unix` from being taken for one.
    stub =
        rpc::Agent::NewStub(grpc::CreateCustomChannel("dns:///" + target, credentials_, arguments));
    return stub;
  }

  std::shared_ptr<grpc::ChannelCredentials> credentials_;
  std::atomic<bool> is_cancelled_ = false;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<rpc::Agent::Stub>> stubs_;
};

std::shared_ptr<grpc::ServerCredentials> server_credentials(
    const std::optional<TlsIdentity>& identity) {
  if (!identity) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(
      GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = identity->authority;
  options.pem_key_cert_pairs.push_back({identity->key, identity->certificate});
  return grpc::SslServerCredentials(options);
}

}  // namespace

std::unique_ptr<Dialer> make_grpc_dialer(const std::optional<TlsIdentity>& identity) {
  redirect_grpc_log();
  return std::make_unique<GrpcDialer>(identity);
}

class AgentServer::Service : public rpc::Agent::Service {
 public:
  Service(Agent& agent, const ServerOptions& options)
      : agent_(agent), onward_(options.is_relay ? make_grpc_dialer(options.identity) : nullptr) {
    redirect_grpc_log();
    grpc::ServerBuilder builder;
    builder.AddListeningPort(options.listen, server_credentials(options.identity), &port_);
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    builder.SetMaxReceiveMessageSize(max_message_bytes);
    builder.RegisterService(this);
    server_ = builder.BuildAndStart();
    if (!server_)
      throw RunError("cannot listen on " + options.listen +
                     "; is it an address of this host, and does another agent run there?");
  }

  ~Service() override {
    agent_.stop();
    server_->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(100));
    calls_served.observe();
  }

  grpc::Status Exchange(grpc::ServerContext* /*context*/, const Envelope* envelope,
                        rpc::Answers* answers) override {
    calls_begun.observe();
    *answers = serve_envelope(*envelope, agent_, onward_.get());
    calls_served.publish();
    return grpc::Status::OK;
  }

  std::uint16_t port() const { return static_cast<std::uint16_t>(port_); }

 private:
  Agent& agent_;
  std::unique_ptr<Dialer> onward_;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

AgentServer::AgentServer(Agent& agent, const ServerOptions& options)
    : service_(std::make_unique<Service>(agent, options)) {}

AgentServer::~AgentServer() = default;

std::uint16_t AgentServer::port() const { return service_->port(); }

}  // namespace fabricscope::hw
