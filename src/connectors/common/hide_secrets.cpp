#include "connectors/common/hide_secrets.h"

namespace settle {

void hide_secrets_of(Transport& transport, const NamedSettings& more, std::span<std::string* const> texts) {
  if (texts.empty()) return;
  try {
    transport.prepare();
    for (const auto& [name, secret] : more) transport.secrets.remember(transport.secrets.resolve(secret));
  } catch (const Error&) {  // What this process has not been given, it cannot know.
  }
  for (std::string* text : texts) transport.secrets.redact(*text);
}

}  // namespace settle
