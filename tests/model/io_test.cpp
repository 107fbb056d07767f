#include <gmock/gmock.h>
#include <sys/stat.h>

#include "model/basics/random.h"
#include "model/basics/text.h"
#include "model/io/csv.h"
#include "model/io/json_reader.h"
#include "model/io/json_writer.h"
#include "tests/support/files.h"

namespace fabricscope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string json_error(const std::string& text) {
  return input_error_of([&] { JsonValue::parse({"f.json", text}); });
}

std::vector<std::string> csv_pairs(const std::string& text) {
  std::vector<std::string> rows;
  const TempDir dir;
  read_csv(read_text_file(dir.write("f.csv", text)), {"src", "start_ns"}, [&](const CsvRow& row) {
    rows.push_back(std::string(row.text("src")) + "=" + std::to_string(row.count("start_ns")));
  });
  return rows;
}

std::string csv_error(const std::string& text) {
  return input_error_of([&] { csv_pairs(text); });
}

TEST(Units, SizesTakeDecimalAndBinaryUnits) {
  EXPECT_EQ(parse_size_bytes("4096"), 4096);
  EXPECT_EQ(parse_size_bytes("2MB"), 2'000'000);
  EXPECT_EQ(parse_size_bytes(" 1.5 gib"), 3 << 29);
  EXPECT_EQ(parse_size_bytes("8G"), 8ULL << 30);
  for (const char* bad : {"", "MB", "-1", "1.5", "2X", "1,000", "1e30", "nan"})
    EXPECT_THROW(parse_size_bytes(bad), InputError) << bad;
}

TEST(Units, PeopleGetThreeDigits) {
  EXPECT_EQ(format_duration(from_ns(20'149)), "20.1 us");
  EXPECT_EQ(format_duration(from_ns(999.7)), "1 us");
  EXPECT_EQ(format_size(1 << 30), "1 GiB");
  EXPECT_EQ(format_size(2'345'678), "2.35 MB");
  EXPECT_EQ(format_percent(0.0192), "1.92%");
}

TEST(Text, QuotingTamesControlCharactersAndNeverSplitsALetter) {
  EXPECT_EQ(quote("a\x1b[2Jb"), "'a\\x1b[2Jb'");
  EXPECT_EQ(quote(std::string(79, 'x') + "é"), "'" + std::string(79, 'x') + "...'");
}

TEST(Files, ReadingNamesTheCause) {
  const TempDir dir;
  const auto error = [&](std::string_view content) {
    return input_error_of([&] { read_text_file(dir.write("f", content), 16); });
  };
  EXPECT_EQ(read_text_file(dir.write("bom", "\xef\xbb\xbfx")).text, "x");
  EXPECT_EQ(read_text_file(dir.write("ends", "a\r\nb\rc\n\r")).text, "a\nb\nc\n\n");
  EXPECT_THAT(error(" \r\n"), HasSubstr("empty"));
  EXPECT_THAT(error("a\nb\xe9"), HasSubstr("f:2: this is not UTF-8"));
  EXPECT_THAT(error(std::string_view("{\0}\0", 4)), HasSubstr("not UTF-8"));
  EXPECT_THAT(error(std::string(17, 'x')), HasSubstr("limit of 16 B"));
  EXPECT_THAT(input_error_of([&] { read_text_file(dir.path()); }), HasSubstr("directory"));
}

TEST(Files, ASecretIsForItsOwnerAlone) {
  const TempDir dir;
  write_file(dir.write("key", "old"), "new", FileAccess::owner_only);
  struct stat status {};
  ASSERT_EQ(stat(dir.file("key").c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0600);
  EXPECT_EQ(read_text_file(dir.file("key")).text, "new");
}

TEST(JsonReader, SyntaxErrorsNameTheirPlace) {
  EXPECT_THAT(json_error("{\n\"a\": [1,\n"), HasSubstr("f.json:3: the JSON ends too early"));
  EXPECT_THAT(json_error("{\n  \"a\": 1,}"),
              HasSubstr("f.json:2:10: invalid JSON: remove the comma"));
  EXPECT_THAT(json_error(R"({"a": [{"b": 1, "b": 2}]})"),
              HasSubstr("a[0]: the key 'b' appears twice"));
  EXPECT_THAT(json_error(std::string(100'000, '[')), HasSubstr("64 levels"));
}

TEST(JsonReader, ValuesKnowTheirPath) {
  const JsonValue json = JsonValue::parse({"f.json", R"({"a": [0, {"rate": "7"}]} // note)"});
  const JsonValue item = json.at("a").items()[1];
  EXPECT_EQ(item.at("rate").count(), 7);
  EXPECT_EQ(input_error_of([&] { item.at("rate").count(0, 5); }),
            "f.json: a[1].rate: expected a whole number from 0 to 5, found the text '7'");
  EXPECT_THAT(input_error_of([&] {
                item.allow_keys({"name", "rate_gbps"});
              }),
              HasSubstr("a[1]: unknown key 'rate'; did you mean 'rate_gbps'?"));
}

TEST(JsonReader, StreamedItemsKeepTheirPlace) {
  std::vector<std::string> places;
  const JsonValue json = JsonValue::parse_streaming(
      {"f.json", R"({"x": {"list": [1]}, "list": [{"a": 1}, {"a": [2]}]})"}, "list",
      [&](const JsonValue& item) { places.push_back(item.at("a").place()); });
  EXPECT_THAT(places, ElementsAre("f.json: list[0].a", "f.json: list[1].a"));
  EXPECT_EQ(json.dump(), R"({"list":[],"x":{"list":[1]}})");
}

TEST(JsonWriter, ListItemsTakeOneLineEach) {
  const std::string text = json_object([](JsonWriter& json) {
    json.field("delay_ns", std::optional<Duration>());
    json.key("links").objects(std::vector{1, 2}, [&](int id) {
      json.field("ids", std::vector{id, id});
    });
  });
  EXPECT_EQ(text,
            "{\n  \"delay_ns\": null,\n  \"links\": [\n    {\"ids\": [1, 1]},\n    {\"ids\": [2, "
            "2]}\n  ]\n}\n");
  EXPECT_EQ(single_line(text),
            "{\"delay_ns\": null, \"links\": [{\"ids\": [1, 1]}, {\"ids\": [2, 2]}]}\n");
}

TEST(Csv, TablesAsSpreadsheetsSaveThemGiveTheCleanResult) {
  for (const char* text :
       {"src,start_ns\na,1\nb,2\n", "src,start_ns\r\na,1\r\nb,2", "src,start_ns\ra,1\rb,2\r",
        "My flows;\n\n SRC ;Start ns\n\"a\";1\n;\nb;2.0\n",
        "note\tstart_ns\tsrc\n\"x\ny\"\t1\ta\n\t2\tb\n"})
    EXPECT_THAT(csv_pairs(text), ElementsAre("a=1", "b=2")) << text;
}

TEST(Csv, ErrorsNameLineColumnAndCause) {
  EXPECT_THAT(csv_error("src,start\na,1\n"), HasSubstr("f.csv:1: the header lacks start_ns"));
  EXPECT_THAT(csv_error("src,start_ns\n\na,x\n"), HasSubstr("f.csv:3: column 'start_ns'"));
  EXPECT_THAT(csv_error("src,start_ns\na,1,000\n"), HasSubstr("f.csv:2: the row has 3 cells"));
  EXPECT_THAT(csv_error("src;start_ns\na;1.000\n"), HasSubstr("no grouping"));
  EXPECT_THAT(csv_error("src,start_ns\na,1\nb"), HasSubstr("cut off"));
  EXPECT_THAT(csv_error("src,start_ns\n\"a,1\nb,2\n"),
              HasSubstr("f.csv:2: a quote is never closed"));
}

TEST(Csv, AnyNameSurvivesAndNoneBecomesAFormula) {
  Random random(1);
  const std::string letters = "=+-@'\",;a\n";
  for (int trial = 0; trial < 300; ++trial) {
    std::string name;
    for (int i = 0; i < 4; ++i) name += letters[random.below(letters.size() - (i == 0 ? 1 : 0))];
    name += 'z';
    CsvWriter table({"src", "start_ns"});
    const std::string text = table.text(name).integer(1).take();
    const std::string cell = text.substr(text.find('\n') + 1);
    EXPECT_NE(cell.find_first_of("=+-@"), cell.starts_with('"') ? 1 : 0) << cell;
    EXPECT_THAT(csv_pairs(text), ElementsAre(name + "=1"));
  }
}

}  // namespace
}  // namespace fabricscope
