// Asio tells when a socket is ready, and the links do the reading and writing themselves. So a
// sender can write from its own thread, and all links share one read buffer.
#include "server/cluster/link.h"

#include <netinet/tcp.h>

#include <atomic>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <deque>
#include <mutex>
#include <thread>

#include "engine/base/error.h"
#include "server/cluster/chunk_parser.h"
#include "server/cluster/secure_socket.h"
#include "server/socket_address.h"

namespace threescore::server {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using std::chrono::milliseconds;

constexpr size_t kReadBufferBytes = size_t{128} << 10;
// What one link may read or write before the others have their turn.
constexpr size_t kTurnBytes = size_t{1} << 20;
constexpr size_t kMaxPiecesPerWrite = 96;
// What the kernel may hold unsent. With more, a slow wire would not show as a backlog.
constexpr int kUnsentBytes = 256 << 10;

// These bound what those without the secret can take.
constexpr std::chrono::seconds kOpeningTime(60);
constexpr size_t kMaxOpeningLinks = 256;
constexpr milliseconds kAcceptRetryDelay(50);
constexpr milliseconds kDefaultPatience(5000);

tcp::endpoint ToAsio(const Endpoint& endpoint) {
  return {asio::ip::make_address(endpoint.host), endpoint.port};
}

void SetTcpOption(tcp::socket& socket, int option, int value) {
  setsockopt(socket.native_handle(), IPPROTO_TCP, option, &value, sizeof value);
}

}  // namespace

struct Switchboard::State {
  State(std::string secret, std::string version)
      : secret(std::move(secret)), version(std::move(version)) {}

  void Post(std::function<void()> task, milliseconds delay);
  void Accept(const std::shared_ptr<tcp::acceptor>& acceptor, LinkObserver& observer);
  void Admit(tcp::socket socket, LinkObserver& observer);

  const std::string secret, version;
  std::atomic<milliseconds> patience = kDefaultPatience;
  std::vector<char> read_buffer = std::vector<char>(kReadBufferBytes);
  size_t opening_links = 0;  // Of those that were accepted.
  asio::io_context loop{1};
  std::thread thread{[this, guard = asio::make_work_guard(loop)] { loop.run(); }};
};

namespace {

class SocketLink final : public Link {
 public:
  SocketLink(Switchboard::State& board, tcp::socket socket, LinkObserver& observer, bool dialled)
      : board_(board), observer_(observer), dialled_(dialled), socket_(std::move(socket)) {}

  void Connect(const Endpoint& endpoint) {
    Guarded([&] {
      StartDeadline();
      peer_host_ = endpoint.host;
      socket_.open(ToAsio(endpoint).protocol());
      Configure();
      socket_.async_connect(ToAsio(endpoint), [self = Self()](error_code error) {
        if (error) return self->Fail(error.message());
        self->Guarded([&] { self->Start(); });
      });
    });
  }

  void Answer() {
    ++board_.opening_links;
    Guarded([&] {
      StartDeadline();
      peer_host_ = PeerHost(socket_.native_handle());
      Configure();
      Start();
    });
  }

  void Send(Lane lane, NodeMessage message) override {
    Outgoing outgoing{ChunkStart(lane, message->size()), std::move(message)};
    const std::lock_guard lock(mutex_);
    if (phase_ == Phase::kClosed) return;
    queued_bytes_ += outgoing.size();
    queue_.push_back(std::move(outgoing));
    if (phase_ == Phase::kOpen && !awaits_room_) Flush();
  }

  size_t Backlog() const override { return on_one_machine_ ? 0 : queued_bytes_.load(); }

  void Close() override {
    const std::lock_guard lock(mutex_);
    Enter(Phase::kClosed);
    queue_.clear();
    queued_bytes_ = 0;
    error_code ignored;
    socket_.close(ignored);  // NOLINT(bugprone-unused-return-value)
  }

  bool TakeHeard() override { return std::exchange(heard_, false); }
  const std::string& local_host() const override { return local_host_; }
  const std::string& peer_host() const override { return peer_host_; }
  bool encrypted() const override { return stream_->encrypted(); }

 private:
  enum class Phase : uint8_t { kOpening, kOpen, kClosed };

  struct Outgoing {
    std::array<std::string_view, 3> Pieces() const { return {start, *message, kChunkEnd}; }
    size_t size() const { return start.size() + message->size() + kChunkEnd.size(); }

    std::string start;
    NodeMessage message;
  };

  std::shared_ptr<SocketLink> Self() {
    return std::static_pointer_cast<SocketLink>(shared_from_this());
  }

  void Guarded(const auto& step) {
    if (phase_ == Phase::kClosed) return;
    try {
      step();
    } catch (const LinkRefused& error) {
      Fail(error.what(), /*refused=*/true);
    } catch (const std::exception& error) {
      Fail(error.what());
    }
  }

  void Fail(const std::string& reason, bool refused = false) {
    if (phase_ == Phase::kClosed) return;
    Close();
    observer_.OnClosed(*this, reason, refused);
  }

  // Requires the lock.
  void Enter(Phase next) {
    if (phase_ == Phase::kOpening) {
      deadline_.cancel();
      if (!dialled_) --board_.opening_links;
    }
    phase_ = next;
  }

  void StartDeadline() {
    deadline_.expires_after(kOpeningTime);
    deadline_.async_wait([self = Self()](error_code) {
      if (self->phase_ == Phase::kOpening) self->Fail("the handshake timed out");
    });
  }

  void Configure() {
    socket_.non_blocking(true);
    socket_.set_option(tcp::no_delay(true));
    SetTcpOption(socket_, TCP_USER_TIMEOUT, static_cast<int>(board_.patience.load().count()));
  }

  void Start() {
    local_host_ = LocalHost(socket_.native_handle());
    on_one_machine_ = StaysOnMachine(socket_.native_handle());
    if (on_one_machine_) {
      SetTcpOption(socket_, TCP_USER_TIMEOUT, 0);  // It cannot be cut, only be slow to read.
    } else {
      SetTcpOption(socket_, TCP_NOTSENT_LOWAT, kUnsentBytes);
    }
    stream_.emplace(board_.secret, socket_.native_handle(), dialled_);
    Handshake();
  }

  void WhenReadable(void (SocketLink::*step)()) {
    const std::lock_guard lock(mutex_);
    socket_.async_wait(tcp::socket::wait_read, [self = Self(), step](error_code) {
      self->Guarded([&] { (*self.*step)(); });
    });
  }

  void Handshake() {
    if (!stream_->Handshake()) return WhenReadable(&SocketLink::Handshake);
    stream_->WriteAll(FormatHead(board_.version, /*request=*/dialled_));
    Receive();
  }

  void Open(const std::string& version) {
    if (version != board_.version) {
      throw LinkRefused(
          fmt::format("the versions differ: {} here and {} there", board_.version, version));
    }
    {
      const std::lock_guard lock(mutex_);
      Enter(Phase::kOpen);
      Flush();
    }
    observer_.OnOpen(*this);
  }

  void Receive() {
    for (size_t total = 0; total < kTurnBytes;) {
      const size_t room = kReadBufferBytes - unparsed_.size();
      const size_t count = Read({board_.read_buffer.data() + unparsed_.size(), room});
      // OpenSSL may hold more than it has given, but the kernel does not.
      const bool drained = stream_->encrypted() ? count == 0 : count < room;
      if (count > 0) Deliver(count);
      if (phase_ == Phase::kClosed) return;
      if (drained) return WhenReadable(&SocketLink::Receive);
      total += count;
    }
    asio::post(board_.loop, [self = Self()] { self->Guarded([&] { self->Receive(); }); });
  }

  size_t Read(std::span<char> into) {
    std::unique_lock lock(mutex_, std::defer_lock);
    if (stream_->encrypted()) lock.lock();
    return stream_->Read(into);
  }

  // `count` new bytes are in the read buffer, behind a gap for those that were left last time.
  void Deliver(size_t count) {
    heard_ = true;
    std::ranges::copy(unparsed_, board_.read_buffer.begin());
    const std::string_view bytes(board_.read_buffer.data(), unparsed_.size() + count);
    unparsed_ = bytes.substr(parser_->Feed(bytes));
    if (phase_ == Phase::kOpening && parser_->version) Open(*parser_->version);
    for (auto& [lane, message] : parser_->arrivals) {
      if (phase_ == Phase::kOpen) observer_.OnMessage(*this, lane, std::move(message));
    }
    parser_->arrivals.clear();
  }

  // Requires the lock.
  void Flush() try {
    for (size_t total = 0; !queue_.empty();) {
      const size_t count = total < kTurnBytes ? WriteSome() : 0;
      if (count == 0) return AwaitRoom();
      total += count;
    }
  } catch (const LinkError& error) {
    awaits_room_ = true;  // So nothing more is written.
    asio::post(board_.loop, [self = Self(), error] { self->Fail(error.what()); });
  }

  size_t WriteSome() {
    std::array<iovec, kMaxPiecesPerWrite> pieces;
    size_t used = 0, skip = written_of_first_;
    for (auto next = queue_.begin(); next != queue_.end() && used + 3 <= pieces.size(); ++next) {
      for (const std::string_view piece : next->Pieces()) {
        if (skip < piece.size()) {
          pieces[used++] = {const_cast<char*>(piece.data()) + skip, piece.size() - skip};
        }
        skip -= std::min(skip, piece.size());
      }
    }
    const size_t count = stream_->Write({pieces.data(), used});
    queued_bytes_ -= count;
    written_of_first_ += count;
    for (; !queue_.empty() && written_of_first_ >= queue_.front().size(); queue_.pop_front()) {
      written_of_first_ -= queue_.front().size();
    }
    return count;
  }

  void AwaitRoom() {
    awaits_room_ = true;
    socket_.async_wait(tcp::socket::wait_write, [self = Self()](error_code) {
      const std::lock_guard lock(self->mutex_);
      self->awaits_room_ = false;
      self->Flush();
    });
  }

  Switchboard::State& board_;
  LinkObserver& observer_;
  const bool dialled_;
  std::atomic<bool> on_one_machine_ = true;
  std::atomic<size_t> queued_bytes_ = 0;

  // Only the switchboard's thread uses these.
  asio::steady_timer deadline_{board_.loop};
  const std::unique_ptr<ChunkParser> parser_ = ChunkParser::Make(/*request=*/!dialled_);
  std::string unparsed_, local_host_, peer_host_;
  bool heard_ = false;

  // Guards the rest. Only the switchboard's thread changes the phase, and others leave the socket
  // alone unless it is open.
  std::mutex mutex_;
  Phase phase_ = Phase::kOpening;
  tcp::socket socket_;
  std::optional<SecureSocket> stream_;
  std::deque<Outgoing> queue_;
  size_t written_of_first_ = 0;
  bool awaits_room_ = false;
};

}  // namespace

std::string Endpoint::ToString() const {
  const bool is_ipv6 = host.find(':') != std::string::npos;
  return is_ipv6 ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

std::vector<Endpoint> Resolve(const std::string& host, uint16_t port) {
  asio::io_context context;
  error_code error;
  std::vector<Endpoint> endpoints;
  for (const auto& entry : tcp::resolver(context).resolve(host, "0", {}, error)) {
    endpoints.push_back({entry.endpoint().address().to_string(), port});
  }
  if (error) throw LinkError(error.message());
  return endpoints;
}

void Switchboard::State::Post(std::function<void()> task, milliseconds delay) {
  if (delay == milliseconds::zero()) return asio::post(loop, std::move(task));
  const auto timer = std::make_shared<asio::steady_timer>(loop, delay);
  timer->async_wait([timer, task = std::move(task)](error_code) { task(); });
}

void Switchboard::State::Accept(const std::shared_ptr<tcp::acceptor>& acceptor,
                                LinkObserver& observer) {
  acceptor->async_accept([this, acceptor, &observer](error_code error, tcp::socket socket) {
    if (!error) Admit(std::move(socket), observer);
    Post([this, acceptor, &observer] { Accept(acceptor, observer); },
         error ? kAcceptRetryDelay : milliseconds::zero());
  });
}

void Switchboard::State::Admit(tcp::socket socket, LinkObserver& observer) {
  // Anyone may knock, so those from afar must leave room for this machine's own nodes.
  if (opening_links >= kMaxOpeningLinks / (StaysOnMachine(socket.native_handle()) ? 1 : 2)) return;
  std::make_shared<SocketLink>(*this, std::move(socket), observer, /*dialled=*/false)->Answer();
}

Switchboard::Switchboard(const std::string& secret, std::string version)
    : state_(std::make_unique<State>(secret, std::move(version))) {}

Switchboard::~Switchboard() { Stop(); }

void Switchboard::Stop() {
  state_->loop.stop();
  if (state_->thread.joinable()) state_->thread.join();
}

void Switchboard::Post(std::function<void()> task, milliseconds delay) {
  state_->Post(std::move(task), delay);
}

void Switchboard::SetPatience(milliseconds patience) { state_->patience = patience; }

std::shared_ptr<Link> Switchboard::Dial(const Endpoint& endpoint, LinkObserver& observer,
                                        std::optional<NodeKey> peer) {
  const auto link =
      std::make_shared<SocketLink>(*state_, tcp::socket(state_->loop), observer, /*dialled=*/true);
  link->peer = peer;
  Post([link, endpoint] { link->Connect(endpoint); });
  return link;
}

uint16_t Switchboard::Listen(const Endpoint& endpoint, LinkObserver& observer) try {
  const auto acceptor = std::make_shared<tcp::acceptor>(state_->loop, ToAsio(endpoint));
  const uint16_t port = acceptor->local_endpoint().port();
  state_->Accept(acceptor, observer);
  return port;
} catch (const boost::system::system_error& error) {
  throw SqlError(SqlState::kIoError, "could not listen on {}: {}", endpoint.ToString(),
                 error.code().message());
}

// Asio uses the protocol only to size addresses, and IPv6's are the larger.
void Switchboard::Adopt(int socket, LinkObserver& observer) {
  asio::post(state_->loop, [state = state_.get(), &observer,
                            adopted = tcp::socket(state_->loop, tcp::v6(), socket)]() mutable {
    state->Admit(std::move(adopted), observer);
  });
}

}  // namespace threescore::server
