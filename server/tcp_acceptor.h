// For the files that use Asio.
#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <string>
#include <string_view>

#include "engine/base/error.h"

namespace threescore::server {

// Listens on a numeric address; "::" takes IPv4 too. Throws 58030, with a hint at `port_flag`.
inline void ListenOn(const std::string& address, uint16_t port, std::string_view port_flag,
                     boost::asio::ip::tcp::acceptor& acceptor) {
  namespace ip = boost::asio::ip;
  try {
    const ip::tcp::endpoint endpoint(ip::make_address(address), port);
    acceptor.open(endpoint.protocol());
    acceptor.set_option(ip::tcp::acceptor::reuse_address(true));
    if (endpoint.address().is_v6()) acceptor.set_option(ip::v6_only(false));
    acceptor.bind(endpoint);
    acceptor.listen();
  } catch (const boost::system::system_error& error) {
    throw SqlError(SqlState::kIoError, "could not listen on {} port {}: {}", address, port,
                   error.code().message())
        .Hint("Choose another with {}.", port_flag);
  }
}

}  // namespace threescore::server
