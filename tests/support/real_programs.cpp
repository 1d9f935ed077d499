#include "tests/support/real_programs.hpp"

namespace jvmscope::tests {
namespace {

constexpr std::string_view server_xml = R"(<Server port="-1">
  <Service name="Catalina">
    <Connector address="127.0.0.1" port="0"/>
    <Engine name="Catalina" defaultHost="localhost">
      <Host name="localhost"><Context path="/examples" docBase="/usr/share/tomcat10-examples/examples"/></Host>
    </Engine>
  </Service>
</Server>)";

}  // namespace

Tomcat::Tomcat(const Arguments& flags) {
  const std::string home = "/usr/share/tomcat10";
  create_directory(scratch_.path() / "conf");
  scratch_.write("conf/server.xml", server_xml);
  jvm_.emplace(Arguments{default_jdk.home() / "bin/java"} + flags +
               Arguments{"-cp", fmt::format("{0}/bin/bootstrap.jar:{0}/bin/tomcat-juli.jar", home),
                         "-Dcatalina.home=" + home, "-Dcatalina.base=" + scratch_.path().string(),
                         "org.apache.catalina.startup.Bootstrap", "start"});
  jvm_->await_err(R"(Starting ProtocolHandler ["http-nio-127.0.0.1-auto-1-)");
  url_ =
      fmt::format("http://127.0.0.1:{}/examples/servlets/servlet/RequestInfoExample", std::stoi(jvm_->read_err_line()));
  jvm_->await_err("Server startup");
}

double Tomcat::work() {
  constexpr std::string_view label = "Requests/sec:";
  const Outcome wrk = run({"wrk", "--threads=1", "--connections=32", "--duration=1s", url_});
  if (wrk.status != 0 || wrk.out.find("Non-2xx") != std::string::npos)
    throw std::runtime_error("Tomcat did not serve wrk: " + wrk.out + wrk.err);
  return std::stod(wrk.out.substr(wrk.out.find(label) + label.size()));
}

H2::H2() {
  const std::string class_path = JVMSCOPE_WORKLOADS ":/usr/share/java/h2.jar";
  jvm_.emplace(Arguments{default_jdk.home() / "bin/java", "-cp", class_path, "Bank", "jdbc:h2:" + scratch_ / "bank"});
}

Javac::Javac() {
  const Outcome unpacked = run({"unzip", "-q", "/usr/lib/jvm/openjdk-17/src.zip", "java.xml/*", "-d", scratch_.path()});
  if (unpacked.status != 0) throw std::runtime_error("cannot unpack the JDK's sources: " + unpacked.err);
  std::string sources;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch_.path())) {
    if (entry.path().extension() == ".java") sources += entry.path().string() + '\n';
  }
  jvm_.emplace(default_jdk.java({}, {"Recompile", "-nowarn", "--patch-module", "java.xml=" + scratch_ / "java.xml",
                                     "-d", scratch_ / "classes", "@" + scratch_.write("sources", sources)}));
}

}  // namespace jvmscope::tests
