#include "connectors/database/database_server.h"

#include "base/strings.h"

namespace settle {

DatabaseServer::DatabaseServer(const Connection& connection, Secrets& secrets) {
  const auto& [url, is_mysql] = connection.settings_as<ServerSettings>();
  const auto file = [&](const Setting& setting) {
    return setting.empty() ? "" : secrets.resolve_file(setting).string();
  };
  endpoint_ = {is_mysql ? sql::Dialect::mysql : sql::Dialect::postgres,
               url,
               std::string(trim(secrets.resolve_line(url))),
               connection.timeout,
               connection.tls.given,
               file(connection.tls.ca),
               file(connection.tls.cert),
               file(connection.tls.key)};
  // To libpq, that would mean whichever database the environment names.
  if (endpoint_.url.empty()) throw Error(url.place, "the URL is empty");
  address_ = is_mysql ? sql::mysql_address(endpoint_, secrets) : sql::postgres_address(endpoint_, secrets);
}

std::unique_ptr<sql::Server> DatabaseServer::connect(Duration timeout, std::function<bool()> stop) const {
  sql::Endpoint endpoint = endpoint_;
  endpoint.timeout = timeout;
  return endpoint.dialect == sql::Dialect::mysql ? sql::connect_mysql(endpoint)
                                                 : sql::connect_postgres(endpoint, std::move(stop));
}

}  // namespace settle
