#include "connectors/mail/message.h"

#include <fmt/format.h>
#include <gmime/gmime.h>

#include <algorithm>
#include <memory>

#include "base/strings.h"

namespace settle {
namespace {

struct Unref {
  void operator()(void* object) const { g_object_unref(object); }
};
template <class Object>
using Owned = std::unique_ptr<Object, Unref>;

/// GLib's own casts are C's.
template <class Base, class Object>
Base* as(const Owned<Object>& object) {
  return reinterpret_cast<Base*>(object.get());
}

GMimeFormatOptions* format() {
  static GMimeFormatOptions* const options = [] {
    g_mime_init();
    GMimeFormatOptions* made = g_mime_format_options_new();
    g_mime_format_options_set_newline_format(made, GMIME_NEWLINE_FORMAT_DOS);
    return made;
  }();
  return options;
}

/// GMime lets what looks like an encoded word through as it is, and a reader would decode it.
std::string guarded(std::string_view text) {
  if (text.find("=?") == std::string_view::npos) return std::string(text);
  std::string words;
  while (!text.empty()) {
    size_t size = std::min<size_t>(text.size(), 39);
    while (size < text.size() && (static_cast<unsigned char>(text[size]) & 0xc0U) == 0x80U) ++size;
    words += fmt::format("{}=?utf-8?b?{}?=", words.empty() ? "" : " ", to_base64(text.substr(0, size)));
    text.remove_prefix(size);
  }
  return words;
}

void add_mailboxes(GMimeMessage* message, GMimeAddressType type, const std::vector<Mailbox>& mailboxes) {
  if (mailboxes.empty()) return;
  const Owned<InternetAddressList> list(internet_address_list_new());
  for (const auto& [name, address] : mailboxes) {
    const Owned<InternetAddress> mailbox(internet_address_mailbox_new(guarded(name).c_str(), address.c_str()));
    internet_address_set_charset(mailbox.get(), "utf-8");
    internet_address_list_add(list.get(), mailbox.get());
  }
  internet_address_list_append(g_mime_message_get_addresses(message, type), list.get());
}

Owned<GMimePart> text_part(const char* subtype, std::string text) {
  replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  if (!text.ends_with('\n')) text += '\n';
  Owned<GMimePart> part(g_mime_part_new_with_type("text", subtype));
  g_mime_object_set_content_type_parameter(as<GMimeObject>(part), "charset", "utf-8");
  const Owned<GMimeStream> stream(g_mime_stream_mem_new_with_buffer(text.data(), text.size()));
  const Owned<GMimeDataWrapper> content(
      g_mime_data_wrapper_new_with_stream(stream.get(), GMIME_CONTENT_ENCODING_DEFAULT));
  g_mime_part_set_content(part.get(), content.get());
  // Whatever the text, this passes any server, and never holds a boundary that begins "=_".
  g_mime_part_set_content_encoding(part.get(), GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE);
  return part;
}

void set_body(GMimeMessage* target, const Message& message) {
  if (!message.text || !message.html) {
    const auto only = message.text ? text_part("plain", *message.text) : text_part("html", message.html.value());
    return g_mime_message_set_mime_part(target, as<GMimeObject>(only));
  }
  const Owned<GMimeMultipart> both(g_mime_multipart_new_with_subtype("alternative"));
  g_mime_multipart_set_boundary(both.get(), ("=_" + message.id).c_str());
  g_mime_multipart_add(both.get(), as<GMimeObject>(text_part("plain", *message.text)));
  g_mime_multipart_add(both.get(), as<GMimeObject>(text_part("html", *message.html)));
  g_mime_message_set_mime_part(target, as<GMimeObject>(both));
}

}  // namespace

std::string write_message(const Message& message) {
  GMimeFormatOptions* options = format();
  const Owned<GMimeMessage> made(g_mime_message_new(FALSE));
  auto* object = as<GMimeObject>(made);
  add_mailboxes(made.get(), GMIME_ADDRESS_TYPE_FROM, message.from);
  add_mailboxes(made.get(), GMIME_ADDRESS_TYPE_TO, message.to);
  add_mailboxes(made.get(), GMIME_ADDRESS_TYPE_CC, message.cc);
  add_mailboxes(made.get(), GMIME_ADDRESS_TYPE_REPLY_TO, message.reply_to);
  g_mime_message_set_subject(made.get(), guarded(message.subject).c_str(), "utf-8");
  const std::unique_ptr<GDateTime, decltype(&g_date_time_unref)> date(
      g_date_time_new_from_unix_utc(message.date.time_since_epoch() / 1s), g_date_time_unref);
  g_mime_message_set_date(made.get(), date.get());
  g_mime_object_set_header(object, "Message-ID", fmt::format("<{}@{}>", message.id, message.domain).c_str(), nullptr);
  g_mime_object_set_header(object, "Auto-Submitted", "auto-generated", nullptr);  // Out-of-office replies heed it.
  if (!message.redirected_from.empty())
    g_mime_object_set_header(object, "X-Redirected-From", message.redirected_from.c_str(), "utf-8");
  set_body(made.get(), message);
  const std::unique_ptr<char, decltype(&g_free)> bytes(g_mime_object_to_string(object, options), g_free);
  return bytes.get();
}

}  // namespace settle
