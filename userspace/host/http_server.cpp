#include "userspace/host/http_server.hpp"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <event2/thread.h>
#include <netdb.h>

#include <array>
#include <charconv>
#include <set>

namespace jvmscope::host {
namespace {

constexpr int idle_timeout_s = 30;
constexpr int max_header_bytes = 16 << 10;
constexpr size_t max_connections = 128;  // Each may hold a whole answer, and a descriptor that a probe could need.

using AddressInfo = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

Result<AddressInfo> parse_address(const std::string& address) {
  const size_t colon = address.rfind(':');
  std::string host = address.substr(0, colon);
  const std::string port = colon == std::string::npos ? "" : address.substr(colon + 1);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host == "localhost") host = "127.0.0.1";

  addrinfo wanted{};
  wanted.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  uint16_t in_range = 0;
  if (std::from_chars(port.data(), port.data() + port.size(), in_range).ec != std::errc() ||
      getaddrinfo(host.c_str(), port.c_str(), &wanted, &found) != 0) {
    return fail_usage("\"{}\" is not ADDRESS:PORT, such as 127.0.0.1:9710, or 0.0.0.0:9710 for every interface",
                      address);
  }
  return AddressInfo(found, freeaddrinfo);
}

std::string bound_port(int socket) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXSERV> port{};
  getsockname(socket, address, &size);
  getnameinfo(address, size, nullptr, 0, port.data(), port.size(), NI_NUMERICSERV);
  return port.data();
}

// libevent keeps no count of its connections, but it waits for something on each.
bool is_full(event_base* events) {
  std::set<int> sockets;
  const auto note = [](const event_base*, const event* awaited, void* found) {
    if (event_get_fd(awaited) >= 0) static_cast<std::set<int>*>(found)->insert(event_get_fd(awaited));
    return 0;
  };
  event_base_foreach_event(events, note, &sockets);
  return sockets.size() >= max_connections;
}

// A client that is not accepted stays in the queue. If that was for want of a descriptor, libevent would try again at
// once, and complain each time.
void rest_from_accepting(evconnlistener* listener, void* /*unused*/) {
  constexpr timeval rest{0, 100'000};
  const auto resume = [](evutil_socket_t, short, void* argument) {
    auto* resting = static_cast<evconnlistener*>(argument);
    if (is_full(evconnlistener_get_base(resting))) return rest_from_accepting(resting, nullptr);
    evconnlistener_enable(resting);
  };
  if (event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, resume, listener, &rest) == 0)
    evconnlistener_disable(listener);
}

// libevent goes on reading while it answers, and would keep all that is sent by a client which takes no answer.
bufferevent* new_bounded_connection(event_base* events, void* listener) {
  if (is_full(events)) rest_from_accepting(static_cast<evconnlistener*>(listener), nullptr);
  bufferevent* connection = bufferevent_socket_new(events, -1, 0);
  if (connection != nullptr) bufferevent_setwatermark(connection, EV_READ, 0, size_t{2} * max_header_bytes);
  return connection;
}

}  // namespace

HttpServer::HttpServer(Resource resource)
    : resource_(std::move(resource)),
      events_(event_base_new(), event_base_free),
      http_(evhttp_new(events_.get()), evhttp_free) {}

Result<std::unique_ptr<HttpServer>> HttpServer::listen(const std::string& address, Resource resource) {
  const AddressInfo parsed = TRY(parse_address(address));
  evthread_use_pthreads();
  std::unique_ptr<HttpServer> server(new HttpServer(std::move(resource)));
  evconnlistener* listener = evconnlistener_new_bind(server->events_.get(), nullptr, nullptr,
                                                     LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE,
                                                     -1, parsed->ai_addr, static_cast<int>(parsed->ai_addrlen));
  if (listener == nullptr) return fail_errno("cannot listen on {}", address);
  server->url_ = fmt::format("http://{}:{}{}", address.substr(0, address.rfind(':')),
                             bound_port(evconnlistener_get_fd(listener)), server->resource_.path);

  evhttp* http = server->http_.get();
  evhttp_bind_listener(http, listener);
  evconnlistener_set_error_cb(listener, rest_from_accepting);
  evhttp_set_bevcb(http, new_bounded_connection, listener);
  evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
  evhttp_set_timeout(http, idle_timeout_s);
  evhttp_set_max_headers_size(http, max_header_bytes);
  evhttp_set_max_body_size(http, 0);
  evhttp_set_gencb(
      http, [](evhttp_request* request, void* self) { static_cast<HttpServer*>(self)->answer(request); }, server.get());
  return server;
}

void HttpServer::start() {
  if (!thread_.joinable()) thread_ = std::jthread(event_base_dispatch, events_.get());
}

// Unlike a break, an exit also stops a loop that has yet to begin.
HttpServer::~HttpServer() {
  event_base_loopexit(events_.get(), nullptr);
}

void HttpServer::answer(evhttp_request* request) const {
  const char* path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
  const bool found = path != nullptr && resource_.path == path;
  evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
                    found ? resource_.content_type.c_str() : "text/plain");
  if (evhttp_request_get_command(request) == EVHTTP_REQ_GET) {
    const std::string body = found ? resource_.content() : "There is only " + resource_.path + " here.\n";
    evbuffer_add(evhttp_request_get_output_buffer(request), body.data(), body.size());
  }
  evhttp_send_reply(request, found ? HTTP_OK : HTTP_NOTFOUND, nullptr, nullptr);
}

}  // namespace jvmscope::host
