#include "analysis/report/page.h"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>

#include "analysis/report/assets.h"
#include "model/basics/error.h"
#include "model/basics/text.h"
#include "model/io/json_writer.h"

namespace fabricscope::report {
namespace {

std::string_view asset_text(std::string_view name) {
  const auto all = assets();
  const auto found = std::ranges::find(all, name, &Asset::name);
  FABRICSCOPE_CHECK(found != all.end());
  return found->text;
}

/// For an element's content, not for an attribute.
std::string html_text(std::string_view text) {
  std::string html;
  for (const char character : text) {
    if (character == '&')
      html += "&amp;";
    else if (character == '<')
      html += "&lt;";
    else if (character == '>')
      html += "&gt;";
    else
      html += character;
  }
  return html;
}

/// Without padding, which browsers do not need.
std::string base64(std::string_view bytes) {
  namespace iterators = boost::archive::iterators;
  using Encoder = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  return {Encoder(bytes.data()), Encoder(bytes.data() + bytes.size())};
}

std::string deflated(std::string_view text) {
  // On columns of numbers, zlib's default level takes three times as long to save a twentieth.
  constexpr int level = 4;
  uLongf size = compressBound(text.size());
  std::string bytes(size, '\0');
  const int status = compress2(reinterpret_cast<Bytef*>(bytes.data()), &size,
                               reinterpret_cast<const Bytef*>(text.data()), text.size(), level);
  FABRICSCOPE_CHECK(status == Z_OK);
  bytes.resize(size);
  return bytes;
}

/// Lets the modules import each other inside one file, with no bundler.
std::string import_map() {
  return json_object([](JsonWriter& json) {
    json.key("imports").object([&] {
      for (const Asset& asset : assets())
        if (asset.name.ends_with(".js"))
          json.field(fmt::format("report/{}", asset.name),
                     "data:text/javascript;base64," +
                         base64(fmt::format("{}//# sourceURL={}\n", asset.text, asset.name)));
    });
  });
}

}  // namespace

std::string page_html(const Page& page) {
  return fmt::format(
      fmt::runtime(asset_text("page.html")), fmt::arg("subject", html_text(page.subject)),
      fmt::arg("basis", html_text(page.basis)), fmt::arg("headline", html_text(page.headline)),
      fmt::arg("summary", html_text(join(page.summary, " "))),
      fmt::arg("fallback", html_text(page.fallback)), fmt::arg("style", asset_text("page.css")),
      fmt::arg("licence", html_text(asset_text("d3-licence"))), fmt::arg("d3", asset_text("d3")),
      fmt::arg("connect", page.is_live ? "; connect-src 'self'" : ""),
      fmt::arg("imports", import_map()), fmt::arg("data", base64(deflated(page.data))));
}

}  // namespace fabricscope::report
