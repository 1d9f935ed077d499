// Answers GET requests for one path, from a thread of its own, so that a slow client never holds a capture up.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "userspace/base/result.hpp"

struct event_base;
struct evhttp;
struct evhttp_request;

namespace jvmscope::host {

class HttpServer {
 public:
  struct Resource {
    std::string path;
    std::string content_type;
    std::function<std::string()> content;  // Called on the server's thread.
  };

  /// `address` is numeric, as in "127.0.0.1:9710" or "[::1]:9710". Port 0 takes any that is free. Clients wait until
  /// `start`.
  static Result<std::unique_ptr<HttpServer>> listen(const std::string& address, Resource resource);

  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  void start();

  const std::string& url() const { return url_; }

 private:
  explicit HttpServer(Resource resource);

  void answer(evhttp_request* request) const;

  Resource resource_;
  std::string url_;
  std::unique_ptr<event_base, void (*)(event_base*)> events_;
  std::unique_ptr<evhttp, void (*)(evhttp*)> http_;
  std::jthread thread_;
};

}  // namespace jvmscope::host
