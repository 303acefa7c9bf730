#include "server/http/http_server.h"

#include <algorithm>
#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <chrono>
#include <deque>
#include <optional>
#include <thread>

#include "server/log.h"
#include "server/socket_address.h"
#include "server/tcp_acceptor.h"

namespace threescore::server {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using Request = http::request<http::string_body>;
using Response = http::response<http::string_body>;

constexpr uint32_t kMaxHeaderBytes = 8 << 10;
constexpr uint64_t kMaxBodyBytes = 64 << 10;
// For a request to arrive and its response to be taken.
constexpr std::chrono::seconds kRequestTime(10);
// A socket that is closed with unread input is reset, and the client may miss the response.
constexpr std::chrono::seconds kLingerTime(1);
// Those that the firewall refuses are counted apart, so that they cannot crowd out the others.
constexpr size_t kMaxConnections = 128, kMaxRefusedConnections = 16;
constexpr std::chrono::milliseconds kAcceptRetryDelay(50);

Response ToResponse(HttpResponse answer) {
  Response response;
  response.result(answer.status);
  response.set(http::field::content_type, answer.content_type);
  response.set(http::field::cache_control, "no-store");
  response.set("X-Content-Type-Options", "nosniff");
  response.body() = std::move(answer.body);
  response.prepare_payload();
  return response;
}

Response Route(const Request& request, const std::vector<HttpRoute>& routes) {
  const std::string_view target = request.target();
  const std::string_view method =
      request.method() == http::verb::head ? "GET" : std::string_view(request.method_string());
  std::string allowed;
  for (const HttpRoute& route : routes) {
    if (route.path != target.substr(0, target.find('?'))) continue;
    if (route.method == method) return ToResponse(route.respond());
    allowed += (allowed.empty() ? "" : ", ") + route.method;
  }
  if (allowed.empty()) return ToResponse({404, "not found\n"});
  Response response = ToResponse({405, "method not allowed\n"});
  response.set(http::field::allow, allowed);
  return response;
}

// Lives as long as one of its operations is under way.
class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(tcp::socket socket, const HttpServer::Options& options)
      : socket_(std::move(socket)), host_(PeerHost(socket_.native_handle())), options_(options) {}

  bool IsAdmitted() const { return options_.admits(host_); }

  void ReadRequest() {
    CloseAfter(kRequestTime);
    parser_.emplace();
    parser_->header_limit(kMaxHeaderBytes);
    parser_->body_limit(kMaxBodyBytes);
    http::async_read(socket_, input_, *parser_, Then([this](error_code error) { Respond(error); }));
  }

  void Close() {
    error_code ignored;
    socket_.close(ignored);  // NOLINT(bugprone-unused-return-value)
  }

 private:
  using Completion = std::function<void(error_code, size_t)>;

  Completion Then(std::function<void(error_code)> next) {
    return [self = shared_from_this(), next = std::move(next)](error_code error, size_t) {
      next(error);
    };
  }

  void CloseAfter(std::chrono::seconds limit) {
    deadline_.expires_after(limit);
    deadline_.async_wait([weak = weak_from_this()](error_code cancelled) {
      if (const auto self = weak.lock(); self != nullptr && !cancelled) self->Close();
    });
  }

  void Respond(error_code read_error) {
    if (read_error && !parser_->got_some()) return;
    const Request& request = parser_->get();
    const bool admitted = IsAdmitted();  // Again for each request, since rules change.
    response_ = !admitted ? ToResponse({403, "no firewall rule admits address " + host_ + "\n"})
                          : Answer(request, read_error);
    response_.keep_alive(admitted && !read_error && request.version() == 11 &&
                         request.keep_alive());
    if (request.method() == http::verb::head) response_.body().clear();
    http::async_write(socket_, response_, Then([this](error_code error) {
                        if (error) return;
                        if (response_.keep_alive()) return ReadRequest();
                        ::shutdown(socket_.native_handle(), SHUT_WR);
                        CloseAfter(kLingerTime);
                        DiscardInput();
                      }));
  }

  Response Answer(const Request& request, error_code read_error) const try {
    if (read_error == http::error::header_limit) return ToResponse({431, "headers too large\n"});
    if (read_error == http::error::body_limit) return ToResponse({413, "body too large\n"});
    if (read_error) return ToResponse({400, "malformed request\n"});
    return Route(request, options_.routes);
  } catch (const std::exception& error) {
    LogEvent(LogLevel::kError, "could not answer an HTTP request", {{"reason", error.what()}});
    return ToResponse({500, "internal error\n"});
  }

  void DiscardInput() {
    input_.clear();
    socket_.async_read_some(input_.prepare(kMaxHeaderBytes), Then([this](error_code error) {
                              if (!error) DiscardInput();
                            }));
  }

  tcp::socket socket_;
  const std::string host_;
  const HttpServer::Options& options_;
  asio::steady_timer deadline_{socket_.get_executor()};
  boost::beast::flat_buffer input_{kMaxHeaderBytes + kMaxBodyBytes};
  std::optional<http::request_parser<http::string_body>> parser_;
  Response response_;
};

// At the limit the oldest makes way, so that idle connections keep no health check out.
void Enlist(const std::shared_ptr<HttpConnection>& connection, size_t limit,
            std::deque<std::weak_ptr<HttpConnection>>& open) {
  std::erase_if(open, [](const auto& weak) { return weak.expired(); });
  if (open.size() >= limit) {
    open.front().lock()->Close();
    open.pop_front();
  }
  open.push_back(connection);
}

}  // namespace

class HttpServer::State {
 public:
  explicit State(Options options) : options_(std::move(options)) {
    ListenOn(options_.address, options_.port, "--http-port", acceptor_);
    port_ = acceptor_.local_endpoint().port();
    Accept();
    thread_ = std::jthread([this] { Run(); });
  }
  ~State() { loop_.stop(); }

  uint16_t port() const { return port_; }

 private:
  void Run() {
    while (!loop_.stopped()) {
      try {
        loop_.run();
      } catch (const std::exception& error) {
        LogEvent(LogLevel::kError, "dropped an HTTP connection", {{"reason", error.what()}});
      }
    }
  }

  void Accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      if (error) {
        retry_.expires_after(kAcceptRetryDelay);
        return retry_.async_wait([this](error_code) { Accept(); });
      }
      Accept();
      const auto connection = std::make_shared<HttpConnection>(std::move(socket), options_);
      const bool admitted = connection->IsAdmitted();
      Enlist(connection, admitted ? kMaxConnections : kMaxRefusedConnections,
             admitted ? admitted_ : refused_);
      connection->ReadRequest();
    });
  }

  const Options options_;
  asio::io_context loop_;
  tcp::acceptor acceptor_{loop_};
  asio::steady_timer retry_{loop_};
  uint16_t port_ = 0;
  std::deque<std::weak_ptr<HttpConnection>> admitted_, refused_;
  std::jthread thread_;
};

HttpServer::HttpServer(Options options) : state_(std::make_unique<State>(std::move(options))) {}

HttpServer::~HttpServer() = default;

uint16_t HttpServer::port() const { return state_->port(); }

}  // namespace threescore::server
