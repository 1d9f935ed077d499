// The HTTP server, on a port of its own, with clients that are too many or too greedy.
#include "userspace/host/http_server.hpp"

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <poll.h>
#include <sys/resource.h>

#include "userspace/base/descriptor.hpp"

namespace jvmscope::host {
namespace {

constexpr size_t megabyte = size_t{1} << 20;

class Http : public testing::Test {
 protected:
  /// Sends a request, which waits until the server is started.
  void request(size_t answer_bytes) {
    server =
        HttpServer::listen("127.0.0.1:0", {"/", "text/plain", [=] { return std::string(answer_bytes, 'x'); }}).value();
    ask();
  }

  void ask() const {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(std::stoi(server->url().substr(server->url().rfind(':') + 1)));
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    ASSERT_EQ(connect(client.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    ASSERT_TRUE(client.write("GET / HTTP/1.1\r\n\r\n"));
  }

  bool becomes(short ready, int timeout_ms) const {
    pollfd wait{client.get(), ready, 0};
    return poll(&wait, 1, timeout_ms) == 1 && wait.revents == ready;
  }

  Descriptor client{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::unique_ptr<HttpServer> server;
};

TEST_F(Http, AClientThatSendsAndNeverReadsFillsOnlyItsSocket) {
  request(16 * megabyte);
  server->start();
  ASSERT_TRUE(becomes(POLLIN, 60'000));
  const std::string more(megabyte, 'x');
  size_t sent = 0;
  while (sent < 128 * megabyte && becomes(POLLOUT, 200))
    sent += std::max<ssize_t>(send(client.get(), more.data(), more.size(), MSG_DONTWAIT | MSG_NOSIGNAL), 0);
  EXPECT_LT(sent, 64 * megabyte);
}

TEST_F(Http, AClientTooManyWaitsUntilAnotherHasLeft) {
  request(1);
  server->start();
  std::vector<Descriptor> staying;
  while (staying.size() < 200 && becomes(POLLIN, staying.size() < 120 ? 60'000 : 500)) {
    staying.push_back(std::exchange(client, Descriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0))));
    ask();
  }
  EXPECT_THAT(staying.size(), testing::AllOf(testing::Ge(120), testing::Le(128)));
  staying.resize(100);
  EXPECT_TRUE(becomes(POLLIN, 60'000));
}

TEST_F(Http, WithoutDescriptorsItWaitsInSilenceAndThenAnswers) {
  request(1);
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  testing::internal::CaptureStderr();
  server->start();
  ASSERT_TRUE(becomes(POLLIN, 60'000));

  const Descriptor first = std::exchange(client, Descriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)));
  const rlimit few{1, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &few);
  ask();
  const bool answered_early = becomes(POLLIN, 50);
  setrlimit(RLIMIT_NOFILE, &usual);

  const bool answered = becomes(POLLIN, 60'000);
  EXPECT_EQ(testing::internal::GetCapturedStderr().substr(0, 200), "");
  EXPECT_TRUE(!answered_early && answered);
}

}  // namespace
}  // namespace jvmscope::host
