// One thread runs the event loop: accepting, deadlines and signals. A client's socket is read and
// written only by its own thread, with blocking calls, so a query costs no hand-over.
#include "server/listener.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>

#include <atomic>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <chrono>
#include <csignal>
#include <set>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/idle_threads.h"
#include "protocol/connection.h"
#include "server/cluster/secure_socket.h"
#include "server/connection_threads.h"
#include "server/log.h"
#include "server/socket_address.h"

namespace threescore::server {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

// Beyond the sessions: for logins, refusals and CancelRequests. Any more wait to be accepted.
constexpr size_t kSpareSockets = 256;
// How long a client that does not read may hold up a shutdown.
constexpr std::chrono::seconds kShutdownGrace(2);
constexpr std::chrono::milliseconds kAcceptRetryDelay(50);

// For clients on other machines. It waits for their startup packet, so that they can be told why.
class RefusingBackend final : public protocol::Backend {
 public:
  std::optional<std::string> VerifierFor(std::string_view) override { throw CurrentError(); }
  std::unique_ptr<protocol::Session> OpenSession(const protocol::NamedValues&,
                                                 protocol::NoticeHandler) override {
    throw CurrentError();
  }
  void Cancel(protocol::CancelKey) override {}
  protocol::Error CurrentError() override {
    return {protocol::kInvalidAuthorization, "clients may connect only from the server's machine",
            "There is no TLS for clients, so data would cross the network in the clear."};
  }
};

// Being woken costs about this long, so a client that answers at once is first watched for.
constexpr std::chrono::microseconds kWatchTime(50);

class Client final : public protocol::Stream {
 public:
  enum class Phase : uint8_t { kLoggingIn, kLoggedIn, kHandedOver, kTimedOut, kShuttingDown };

  Client(tcp::socket socket, asio::io_context& loop) : socket_(std::move(socket)), deadline_(loop) {
    socket_.set_option(tcp::no_delay(true));
  }

  // Waits for the first byte, and leaves it unread.
  bool IsNode() {
    char first = 0;
    TEMP_FAILURE_RETRY(recv(socket_.native_handle(), &first, 1, MSG_PEEK));
    return first == kNodeMarker && EndLogin(Phase::kHandedOver);
  }
  bool IsOnThisMachine() { return StaysOnMachine(socket_.native_handle()); }
  int Duplicate() { return fcntl(socket_.native_handle(), F_DUPFD_CLOEXEC, 0); }

  size_t Read(std::span<char> into) override {
    if (!Await(kThreadIdleTime)) release_thread_heap();
    error_code error;
    size_t count = 0;
    do {
      count = socket_.read_some(asio::buffer(into.data(), into.size()), error);
    } while (error == asio::error::interrupted);
    if (phase_ == Phase::kTimedOut) {
      throw protocol::Error::Fatal(protocol::kQueryCanceled,
                                   "canceling authentication due to timeout");
    }
    if (phase_ == Phase::kShuttingDown) {
      throw protocol::Error::Fatal(SqlStateCode(SqlState::kAdminShutdown),
                                   "terminating connection due to administrator command");
    }
    if (error) throw protocol::Disconnected();
    return count;
  }

  bool Await(std::chrono::milliseconds limit) override {
    pollfd input{.fd = socket_.native_handle(), .events = POLLIN};
    const auto start = std::chrono::steady_clock::now();
    const auto waited = [&] { return std::chrono::steady_clock::now() - start; };
    bool ready = false;
    while (is_prompt_ && !(ready = poll(&input, 1, 0) != 0) && waited() < kWatchTime) sched_yield();
    ready = ready || poll(&input, 1, static_cast<int>(limit.count())) != 0;
    is_prompt_ = waited() < 2 * kWatchTime;
    return ready;
  }

  void Write(std::string_view bytes) override {
    error_code error;
    do {
      bytes.remove_prefix(asio::write(socket_, asio::buffer(bytes), error));
    } while (error == asio::error::interrupted);
    if (error) throw protocol::Disconnected();
  }

  void LiftDeadline() override { EndLogin(Phase::kLoggedIn); }

  // The rest is for the event loop's thread. A hung-up client can still be told why.
  void TimeOut() {
    if (EndLogin(Phase::kTimedOut)) Shut(tcp::socket::shutdown_receive);
  }
  void HangUp() {
    phase_ = Phase::kShuttingDown;
    Shut(tcp::socket::shutdown_receive);
  }
  void Cut() { Shut(tcp::socket::shutdown_both); }
  asio::steady_timer& deadline() { return deadline_; }

 private:
  bool EndLogin(Phase next) {
    Phase expected = Phase::kLoggingIn;
    return phase_.compare_exchange_strong(expected, next);
  }

  // Wakes the client's thread. It fails only if the peer is gone, which wakes it too.
  void Shut(tcp::socket::shutdown_type direction) {
    ::shutdown(socket_.native_handle(), direction);
  }

  tcp::socket socket_;
  asio::steady_timer deadline_;
  std::atomic<Phase> phase_ = Phase::kLoggingIn;
  bool is_prompt_ = false;  // Its last message came soon after it was waited for.
};

}  // namespace

class Listener::State {
 public:
  State(protocol::Backend& backend, const Options& options) : backend_(backend), options_(options) {
    try {
      acceptor_ = tcp::acceptor(loop_, {asio::ip::make_address(options.address), options.port});
    } catch (const boost::system::system_error& error) {
      throw SqlError(SqlState::kIoError, "could not listen on {} port {}: {}", options.address,
                     options.port, error.code().message())
          .Hint("Choose another with --port.");
    }
  }

  uint16_t port() const { return acceptor_.local_endpoint().port(); }

  void Run(std::function<void()> stop_statements) {
    signals_.async_wait([this, stop_statements = std::move(stop_statements)](error_code, int) {
      stop_statements();
      Stop();
    });
    Accept();
    loop_.run();
  }

 private:
  void Accept() {
    if (!acceptor_.is_open()) return;
    if (clients_.size() >= options_.max_sessions + kSpareSockets) return AcceptLater();
    acceptor_.async_accept(unwatched_, [this](error_code error, tcp::socket socket) {
      if (!acceptor_.is_open()) return;
      try {
        if (error) throw boost::system::system_error(error);
        Admit(std::make_shared<Client>(std::move(socket), loop_));
        Accept();
      } catch (const std::exception& failure) {
        LogWarning(fmt::format("could not accept a connection: {}", failure.what()));
        AcceptLater();
      }
    });
  }

  void AcceptLater() {
    retry_.expires_after(kAcceptRetryDelay);
    retry_.async_wait([this](error_code) { Accept(); });
  }

  void Admit(const std::shared_ptr<Client>& client) {
    client->deadline().expires_after(std::chrono::seconds(options_.login_timeout_seconds));
    client->deadline().async_wait([weak = std::weak_ptr(client)](error_code) {
      if (const std::shared_ptr<Client> late = weak.lock()) late->TimeOut();
    });
    // The guard keeps the loop running until the client is forgotten.
    threads_.Start([this, client, guard = asio::make_work_guard(loop_)] {
      Serve(*client);
      asio::post(loop_, [this, client] { Forget(client); });
    });
    clients_.insert(client);
  }

  void Serve(Client& client) const {
    if (client.IsNode()) {
      if (const int socket = client.Duplicate(); socket >= 0) options_.adopt_node(socket);
      return;
    }
    RefusingBackend refusing;
    protocol::Backend& backend = client.IsOnThisMachine() ? backend_ : refusing;
    if (const std::optional<protocol::Error> error = ServeConnection(client, backend)) {
      LogWarning(fmt::format("closed a connection: {}", error->message));
    }
  }

  void Forget(const std::shared_ptr<Client>& client) {
    client->deadline().cancel();
    clients_.erase(client);
    if (clients_.empty()) grace_.cancel();
  }

  void Stop() {
    acceptor_.close();
    if (clients_.empty()) return;
    for (const auto& client : clients_) client->HangUp();
    grace_.expires_after(kShutdownGrace);
    grace_.async_wait([this](error_code) {
      for (const auto& client : clients_) client->Cut();
    });
  }

  protocol::Backend& backend_;
  const Options options_;
  // Owns the clients' sockets and is never run, so that their traffic does not wake the loop.
  asio::io_context unwatched_;
  asio::io_context loop_;
  tcp::acceptor acceptor_{loop_};
  asio::signal_set signals_{loop_, SIGINT, SIGTERM};
  asio::steady_timer retry_{loop_}, grace_{loop_};
  std::set<std::shared_ptr<Client>> clients_;
  ConnectionThreads threads_;
};

std::string ListenHost(const std::string& address) {
  error_code error;
  const asio::ip::address parsed =
      asio::ip::make_address(address == "localhost" ? "127.0.0.1" : address, error);
  if (error) {
    throw SqlError(SqlState::kConfigFileError, "cannot listen on \"{}\": not an IP address",
                   address);
  }
  return parsed.to_string();
}

Listener::Listener(protocol::Backend& backend, const Options& options)
    : state_(std::make_unique<State>(backend, options)) {}

Listener::~Listener() = default;

uint16_t Listener::port() const { return state_->port(); }

void Listener::Run(std::function<void()> stop_statements) {
  state_->Run(std::move(stop_statements));
}

}  // namespace threescore::server
