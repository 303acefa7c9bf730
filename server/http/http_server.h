// The HTTP port. One thread serves all its connections, with limits on their number, on the size of
// a request and on the time that it may take. What it serves is a table of routes, which know
// nothing of Beast.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace threescore::server {

struct HttpResponse {
  unsigned status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
};

struct HttpRoute {
  std::string method;  // "GET" serves HEAD too.
  std::string path;    // Without the query.
  // Runs on the port's thread, so it must not wait. What it throws becomes status 500.
  std::function<HttpResponse()> respond;
};

class HttpServer {
 public:
  struct Options {
    std::string address;  // Numeric.
    uint16_t port = 0;    // 0 picks a free one.
    std::vector<HttpRoute> routes;
    // Whether a client at this numeric host is served. Others get status 403.
    std::function<bool(std::string_view host)> admits;
  };

  // Serves until it is destroyed. Throws 58030 if it cannot listen.
  explicit HttpServer(Options options);
  ~HttpServer();

  uint16_t port() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace threescore::server
